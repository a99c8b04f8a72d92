#include "attach/injection.h"

#include "attach/borrow.h"
#include "attach/candidates.h"
#include "attach/permission.h"
#include "attach/procfs.h"
#include "attach/safe_point.h"
#include "attach/transfer.h"
#include "attach/trap.h"
#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE_SECONDS 4
#define ANSWER_PATIENCE_NS (2 * NS_PER_SECOND)
#define START_INSTEAD "start it with 'sampler record COMMAND' instead"

enum {
    // The host keeps most of its time while a safe point is looked for.
    BETWEEN_STOPS_US = 250,
    BETWEEN_LOOKS_US = 2000,
    BETWEEN_CALLS_US = 20000,
    MEETINGS_BEFORE_TRAP = 20,
};

enum progress {
    TRY_AGAIN,
    READ_AGAIN, // what is known of the process may be out of date
    SUCCEEDED,
    FAILED,
};

struct attempt {
    const struct injection_order *order;
    struct injection *result;
    struct error *why; // for giving up now, even when there will be another try
    int listener;
    uint64_t deadline;
    struct attach_request request;
    struct target target;
    struct agent_file file;
    struct judge *judge;
    enum hazard worst;
    unsigned loader_meetings;
    struct trap trap;
    uint64_t attach_point;
};

static bool has_time(const struct attempt *attempt)
{
    struct pollfd listener = {attempt->listener, POLLIN, 0};
    return monotonic_now_ns() < attempt->deadline && poll(&listener, 1, 0) == 0;
}

static bool check_present_agent(const struct target *target, struct error *why)
{
    struct attach_point point = {0};
    char path[PATH_MAX];
    remote_read(target->tid, target->attach_point, &point, sizeof point);
    if (point.protocol != ATTACH_PROTOCOL || point.request_size != sizeof(struct attach_request) ||
        strncmp(point.version, SAMPLER_VERSION, sizeof point.version) != 0)
        return error_set(why,
                         "it has the agent of another version of Sampler%s%.*s%s, which cannot be "
                         "unloaded; use that version's sampler, or restart the process",
                         *point.version ? " (" : "", (int)sizeof point.version, point.version,
                         *point.version ? ")" : "");
    if (point.state != ATTACH_NEVER)
        return true;
    remote_text(target->tid, (uintptr_t)point.dump_path, path, sizeof path);
    if (strlen(path) <= 1)
        return error_set(
            why, "it was started with the agent, which is idle there and cannot be loaded twice; "
                 "restart it without LD_PRELOAD, or with settings under which it is profiled");
    return error_set(why,
                     "it was started with the agent, which writes %s; 'sampler top', 'report', "
                     "'pause' and 'resume' take that file",
                     path);
}

static void describe_process(struct attempt *attempt)
{
    struct attach_request *request = &attempt->request;
    struct buffer line = {0};
    procfs_read(attempt->target.tid, "cmdline", &line);
    // A program that sets its title fills the rest of the room.
    while (line.size && (line.data[line.size - 1] == '\0' || line.data[line.size - 1] == ' '))
        buffer_truncate(&line, line.size - 1);
    buffer_truncate(&line, line.size < ATTACH_COMMAND_LINE_SIZE ? line.size
                                                                : ATTACH_COMMAND_LINE_SIZE - 1);
    request->command_line_size = line.size + 1;
    memcpy(request->command_line, buffer_text(&line), line.size + 1);
    memcpy(request->name, procfs_status(attempt->target.pid).name, sizeof request->name);
    request->age_ns = procfs_age_ns(attempt->target.pid);
    request->loader_lock = attempt->target.load_lock;
    buffer_free(&line);
}

static bool explain_complaint(const char *complaint, struct error *why)
{
    if (strstr(complaint, "static TLS"))
        return error_set(why,
                         "the libraries that it has loaded have left no room for the agent's "
                         "thread-local variables (static TLS); restart it with "
                         "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=16384, or " START_INSTEAD);
    return error_set(why, "it could not load the agent (%s); " START_INSTEAD,
                     *complaint
                         ? complaint
                         : "no file could be made in its memory; it may be out of descriptors");
}

static enum progress take_outcome(struct attempt *attempt, const struct script_outcome *outcome)
{
    struct error *why = attempt->why;
    attempt->attach_point = outcome->attach_point;
    if (!outcome->had_lock) {
        attempt->worst = HAZARD_LOADER;
        attempt->loader_meetings += MEETINGS_BEFORE_TRAP;
        return TRY_AGAIN;
    }
    if (!outcome->has_called) {
        explain_complaint(outcome->complaint, why);
        return FAILED;
    }
    switch (outcome->answer) {
    case 0:
        return SUCCEEDED;
    case ATTACH_IS_BUSY:
        error_set(why, "another sampler is recording it; wait for that to end");
        usleep(BETWEEN_CALLS_US);
        return READ_AGAIN;
    case ATTACH_SHARES_MEMORY:
        error_set(why, "it shares its memory with its parent; attach to that");
        return FAILED;
    case ATTACH_UNSUPPORTED:
        error_set(why, "the agent needs glibc 2.35, Linux 5.10 and a free pthread key there");
        return FAILED;
    case ATTACH_STEPPED_ASIDE:
        error_set(why, "it has restricted its system calls, and the agent has left it for good");
        return FAILED;
    default:
        error_set(why,
                  "the agent cannot start its thread (%s); see ulimit -u and the cgroup's pids.max",
                  strerror((int)-outcome->answer));
        return FAILED;
    }
}

static bool check_restrictions(struct attempt *attempt, struct tracee *tracee,
                               const struct task_status *status)
{
    attempt->request.has_filter = status->seccomp;
    if (tracee_dispatches_calls(tracee))
        return error_set(attempt->why,
                         "it turns system calls into signals, as Wine does; perf can profile it");
    return !status->seccomp || attempt->order->ignores_seccomp ||
           permission_check_filters(tracee, &attempt->request.barred, attempt->why);
}

static enum progress use_thread(struct attempt *attempt, struct tracee *tracee)
{
    struct task_status status = procfs_status(tracee->tid);
    struct script_outcome outcome;
    if (!target_is_unchanged(&attempt->target))
        return READ_AGAIN;
    if (!check_restrictions(attempt, tracee, &status)) {
        transfer_resume(tracee, attempt->target.spare_code);
        return FAILED;
    }
    trap_spring(&attempt->trap, tracee, attempt->target.spare_code);
    enum hazard hazard = judge_thread(attempt->judge, tracee, &status);
    transfer_resume(tracee, attempt->target.spare_code);
    attempt->worst = hazard > attempt->worst ? hazard : attempt->worst;
    uint64_t way_out = hazard == HAZARD_LOADER && ++attempt->loader_meetings > MEETINGS_BEFORE_TRAP
                           ? judge_find_way_out_of_loader(attempt->judge, tracee, status.inner_id)
                           : 0;
    if (way_out)
        trap_set(&attempt->trap, tracee, attempt->target.spare_code, way_out);
    if (hazard)
        return TRY_AGAIN;
    attempt->request.stack_pointer = cpu_sp(&tracee->registers);
    attempt->request.was_busy = !cpu_call_restarts(&tracee->registers);
    struct script_plan plan = {
        .target = &attempt->target, .file = &attempt->file, .request = &attempt->request};
    switch (borrow_thread(tracee, plan, &outcome, attempt->why)) {
    case BORROWING_DONE:
        tracee_release(tracee);
        return take_outcome(attempt, &outcome);
    case BORROWING_DISTURBED:
        error_set(attempt->why, "signals kept coming between; try again");
        return READ_AGAIN;
    case BORROWING_SLOW:
        error_set(attempt->why,
                  "thread %d has been loading the agent for seconds, perhaps behind a lock of the "
                  "allocator's, and is left to finish by itself",
                  tracee->tid);
        return FAILED;
    default:
        return FAILED;
    }
}

static enum progress try_thread(struct attempt *attempt, const struct candidate *candidate)
{
    struct tracee tracee;
    if (candidate->timeout_ms && !candidate_await_fresh_wait(candidate))
        attempt->result->restarted_timeout_ms = candidate->timeout_ms;
    int refusal = tracee_stop(&tracee, candidate->tid);
    enum progress progress = refusal ? TRY_AGAIN : use_thread(attempt, &tracee);
    tracee_release(&tracee);
    char state = refusal == EPERM ? procfs_status(candidate->tid).state : '\0';
    if (state == 'R' || state == 'S' || state == 't')
        permission_explain_refusal(candidate->tid, attempt->why);
    else if (tracee.is_stuck && progress != SUCCEEDED)
        error_set(attempt->why,
                  "thread %d does not stop: it is frozen, or waits for a device; try again later",
                  tracee.tid);
    else
        return progress;
    return FAILED;
}

static enum progress search(struct attempt *attempt)
{
    struct candidates candidates = {.pid = attempt->target.pid};
    struct candidate candidate;
    enum progress progress = TRY_AGAIN;
    attempt->judge = judge_create(&attempt->target);
    while (progress == TRY_AGAIN && has_time(attempt)) {
        if (!candidates_next(&candidates, &candidate)) {
            usleep(BETWEEN_LOOKS_US);
            progress = permission_check(candidates.pid, attempt->why) ? TRY_AGAIN : FAILED;
        } else if ((progress = try_thread(attempt, &candidate)) == TRY_AGAIN) {
            candidates_reject(&candidates, &candidate);
            usleep(BETWEEN_STOPS_US);
        }
    }
    if (progress == TRY_AGAIN)
        error_set(attempt->why,
                  "no safe point to load the agent came in %d seconds: its threads were %s. "
                  "Nothing was changed; try again, or " START_INSTEAD,
                  PATIENCE_SECONDS, hazard_text(attempt->worst));
    trap_clear(&attempt->trap, attempt->target.spare_code);
    judge_destroy(attempt->judge);
    candidates_free(&candidates);
    return progress;
}

static enum progress read_and_search(struct attempt *attempt)
{
    const struct injection_order *order = attempt->order;
    struct target *target = &attempt->target;
    struct error *why = attempt->why;
    if (!permission_check(order->pid, why))
        return FAILED;
    enum target_fit fit = target_read(target, order->pid, why);
    enum progress progress = fit == TARGET_IS_UNFIT ? FAILED : READ_AGAIN;
    attempt->file = (struct agent_file){.directory = -1};
    if (fit == TARGET_FITS) {
        describe_process(attempt);
        bool is_ready =
            (target->has_agent
                 ? check_present_agent(target, why)
                 : agent_file_offer(&attempt->file, order->agent, target->tid, why)) &&
            (order->ignores_seccomp || permission_check_filters_from_outside(order->pid, why));
        progress = is_ready ? search(attempt) : FAILED;
    }
    agent_file_close(&attempt->file);
    target_free(target);
    return progress;
}

static bool await_watcher(struct attempt *attempt)
{
    struct injection *result = attempt->result;
    pid_t pid = attempt->order->pid;
    uint64_t deadline = monotonic_now_ns() + ANSWER_PATIENCE_NS;
    // The fields are read after the state that vouches for them.
    for (bool is_calling = false; monotonic_now_ns() < deadline;
         is_calling = result->point.state == ATTACH_CALLING) {
        if (!remote_read(procfs_live_thread(pid), attempt->attach_point, &result->point,
                         sizeof result->point) ||
            result->point.state == ATTACH_IDLE)
            break;
        if (is_calling && (result->watcher = procfs_find_thread(pid, result->point.watcher_tid)))
            return true;
        usleep(BETWEEN_STOPS_US);
    }
    return permission_check(pid, attempt->why) &&
           error_set(attempt->why, "the agent's thread did not answer; it may have no descriptors "
                                   "to be had, or the process has run another program");
}

struct injection injection_make(const struct injection_order *order, int listener)
{
    struct injection result = {0};
    struct attempt attempt = {.order = order,
                              .result = &result,
                              .why = &result.why,
                              .listener = listener,
                              .deadline = monotonic_now_ns() + PATIENCE_SECONDS * NS_PER_SECOND,
                              .request = order->request};
    enum progress progress;
    while ((progress = read_and_search(&attempt)) == READ_AGAIN && has_time(&attempt))
        usleep(BETWEEN_LOOKS_US);
    result.has_worked = progress == SUCCEEDED && await_watcher(&attempt);
    return result;
}
