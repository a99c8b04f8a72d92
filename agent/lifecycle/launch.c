#include "lifecycle/launch.h"

#include "control/control.h"
#include "lifecycle/child_environment.h"
#include "lifecycle/ending.h"
#include "lifecycle/program.h"
#include "os/clock.h"
#include "os/descriptors.h"
#include "os/readable.h"
#include "os/shelter.h"
#include "os/signals.h"
#include "store/launches.h"
#include "store/process.h"

enum {
    STACK_SIZE = 15 * 1024
};

// All the memory of one launch. It brings its own stack, since the shelter's is the parent's in a
// child that shares memory, and an idle agent has none.
struct workspace {
    _Alignas(16) char stack[STACK_SIZE];
    struct loan loan;
    struct workspace *next;
    struct launch *launch;
    const struct launch_request *request;
    bool is_exec;
    bool is_borrower; // a vfork child, or another that libc has not set up
    bool takes_notes, is_watched;
    pid_t tid;
    struct launch_record record; // to be noted, if it has an obstacle
    struct loan *note;
    struct robust_list_head loans;
    struct environment_copy copy;
    struct program program;
};

// As many as were ever needed at once.
static struct workspace *_Atomic workspaces;

static struct workspace *take_workspace(pid_t tid)
{
    for (struct workspace *space = atomic_load(&workspaces); space; space = space->next)
        if (loan_take(&space->loan, LOAN_FREE, tid) || loan_take(&space->loan, LOAN_LAPSED, tid))
            return space;
    struct workspace *space = sys_map(sizeof *space);
    if (!space)
        return NULL;
    loan_take(&space->loan, LOAN_FREE, tid);
    while (!atomic_compare_exchange_weak(&workspaces, &space->next, space))
        continue;
    return space;
}

static void release_workspace(struct launch *launch)
{
    loan_end(&launch->workspace->loan, LOAN_FREE);
    launch->workspace = NULL;
}

static void examine(void *argument)
{
    struct workspace *space = argument;
    program_examine(space->request, &space->program);
}

// A vfork child is alone with its descriptors, however many threads its parent has.
static void examine_unseen(struct workspace *space)
{
    space->program.fate = PROGRAM_IS_MISSING;
    if (space->is_borrower)
        examine(space);
    if (!space->is_borrower || space->program.lacks_descriptor)
        descriptors_run_unseen(examine, space);
}

static enum launch_obstacle obstacle_of(struct workspace *space, enum agent_entry entry)
{
    if (space->program.obstacle)
        return space->program.obstacle;
    if (entry == AGENT_IS_ABSENT || entry == AGENT_IS_OUT_OF_REACH)
        return OBSTACLE_NO_PRELOAD;
    return child_environment_joins_run(space->request->environment) ? 0 : OBSTACLE_OTHER_RUN;
}

// A loader in secure mode passes over a path in silence, but complains of a bare name.
static bool agent_would_disturb(enum agent_entry entry, enum launch_obstacle obstacle)
{
    return entry == AGENT_IS_OUT_OF_REACH ||
           (entry != AGENT_IS_ABSENT && obstacle == OBSTACLE_FOREIGN) ||
           (entry == AGENT_BY_NAME && obstacle == OBSTACLE_PRIVILEGED);
}

static void plan(struct workspace *space)
{
    const struct launch_request *request = space->request;
    struct program *program = &space->program;
    struct readable_pages known = {0};
    if (!is_readable_text(&known, request->path))
        return;
    examine_unseen(space);
    if (program->fate == PROGRAM_IS_MISSING || !is_readable_list(&known, request->environment))
        return;
    enum agent_entry entry = child_environment_find_agent(request->environment, program);
    if (agent_would_disturb(entry, program->obstacle) &&
        child_environment_remove_agent(request->environment, &space->copy)) {
        space->launch->environment = space->copy.list;
        space->launch->changes_environment = true;
    }
    if (program->fate == PROGRAM_RUNS && space->takes_notes)
        space->record.obstacle = obstacle_of(space, entry);
    if (space->record.obstacle) {
        space->record.timestamp = clock_now();
        space->record.path = bytes_of_text(program_full_path(program));
    }
}

static bool note_for_certain(struct workspace *space, pid_t pid)
{
    space->record.pid = (uint64_t)pid;
    struct loan *note = space->record.obstacle ? launches_note(&space->record, space->tid) : NULL;
    if (note)
        loan_end(note, LOAN_LAPSED);
    return note;
}

// The parent learns from the kernel that the exec worked: the note falls due, and the workspace,
// from which the kernel reads the environment, is free again.
static void leave_to_parent(struct workspace *space)
{
    if (space->record.obstacle) {
        // In a new pid namespace, its number means nothing to the parent.
        space->record.pid = sys(getppid) ? (uint64_t)space->tid : 0;
        space->note = launches_note(&space->record, space->tid);
    }
    space->is_watched = space->note || space->launch->changes_environment;
    if (space->is_watched)
        loans_watch(&space->loans, space->note, &space->loan);
}

static void prepare_on_own_stack(void *argument)
{
    struct workspace *space = argument;
    bool is_ours = process_is_ours();
    space->is_borrower = !is_ours && loans_are_possible(space->tid);
    // With SAMPLER_FOLLOW=0, only the first process is meant to be in the run.
    space->takes_notes = (is_ours || (space->is_borrower && process_is_active())) &&
                         (process.config.follow || (is_ours && space->is_exec));
    space->is_watched = false;
    space->record.obstacle = 0;
    space->note = NULL;
    plan(space);
    if (space->is_exec && space->is_borrower)
        leave_to_parent(space);
    else if (space->is_exec)
        note_for_certain(space, process.pid);
}

// The one way in: if this returns early, the rest of the launch makes no system call either.
static void prepare(struct launch *launch, const struct launch_request *request, bool is_exec)
{
    *launch = (struct launch){.environment = request->environment};
    // An attached agent is in no environment, and `sampler` follows the children.
    pid_t tid = agent_has_stepped_aside() || process.is_attached ? -1 : (pid_t)sys(gettid);
    if (tid < 0)
        return;
    uint64_t mask = signals_change_mask(SIG_SETMASK, ALL_SIGNALS);
    struct workspace *space = launch->workspace = take_workspace(tid);
    if (space) {
        space->launch = launch;
        space->request = request;
        space->is_exec = is_exec;
        space->tid = tid;
        arch_call_on_stack(prepare_on_own_stack, space, space->stack + STACK_SIZE);
        bool is_needed = is_exec ? space->is_watched : space->record.obstacle != 0;
        if (!is_needed && !launch->changes_environment)
            release_workspace(launch);
    }
    signals_give_way(mask);
    signals_change_mask(SIG_SETMASK, mask);
}

void launch_before_exec(struct launch *ret, const struct launch_request *request)
{
    prepare(ret, request, true);
    lifecycle_announce_end(END_EXEC, 0);
}

void launch_before_spawn(struct launch *ret, const struct launch_request *request)
{
    prepare(ret, request, false);
}

// A parent that only waits from now on meets no tick, and may well be ended by a signal.
static void flush_note(void *unused)
{
    (void)unused;
    control_flush_early(false);
}

void launch_after_spawn(struct launch *launch, pid_t child)
{
    if (!launch->workspace)
        return;
    bool is_noted = note_for_certain(launch->workspace, child);
    release_workspace(launch);
    if (is_noted && !process.config.overwrite && process_is_ours())
        shelter_run(flush_note, NULL);
}

void launch_after_failure(struct launch *launch)
{
    struct workspace *space = launch->workspace;
    if (!space)
        return;
    if (space->note)
        launches_withdraw(space->note);
    if (space->is_watched)
        loans_stop_watching();
    release_workspace(launch);
}

const char *launch_preload_list(const struct launch *launch)
{
    const char *list = child_environment_preload_list(launch->environment);
    return list ? list : "";
}
