#include "views/audit.h"

#include "health/outcome.h"

#include <sys/wait.h>

// Losing more of the samples could hide growth of the size that gates are set to.
#define MOST_LOST 0.01
// Starting and ending a process is never sampled, so less says nothing.
#define LEAST_UNSEEN_NS (25.0 * NS_PER_MS)

void audit_init(struct audit *audit, const struct sides *sides, bool is_on_elapsed)
{
    *audit = (struct audit){.sides = sides, .is_on_elapsed = is_on_elapsed};
    audit->charged_by_run = arena_alloc(&audit->arena, sides_run_count(sides), sizeof(double));
    audit->unseen_by_run = arena_alloc(&audit->arena, sides_run_count(sides), sizeof(double));
}

void audit_free(struct audit *audit)
{
    array_free(&audit->reasons);
    array_free(&audit->mishaps);
    map_free(&audit->mishap_counts);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        interner_free(&audit->programs[side]);
    arena_free(&audit->arena);
}

// Each flaw_ function gives what follows the run's name in a sentence, or NULL.

static const char *flaw_in_files(const struct compared_run *run)
{
    const struct health *health = run->profile->health;
    const struct dump_set *set = &run->recording->files;
    if (health->is_running)
        return "is still being written";
    bool is_damaged = health->run.damaged_chunks;
    for (size_t i = 0; i < set->files.count; i++)
        is_damaged |= set->files.items[i].read_errno || set->files.items[i].header_is_lost;
    if (is_damaged)
        return "is cut short or damaged";
    return health->run.processes ? NULL : "holds no process";
}

static const struct image *last_image(const struct compared_run *run, size_t process)
{
    const struct catalog *catalog = &run->recording->catalog;
    return &catalog->images.items[catalog->processes.items[process].last_image];
}

// NULL for a process that ended well, or is not known to have ended.
static const char *describe_end(struct audit *audit, const struct compared_run *run, size_t process)
{
    const struct image *image = last_image(run, process);
    enum process_outcome outcome = process_outcome(run->recording, process);
    if (outcome == OUTCOME_KILLED)
        return "did not exit cleanly (it crashed or was killed, or the dump is cut)";
    bool has_exited = outcome == OUTCOME_EXITED || outcome == OUTCOME_EXITED_IMMEDIATELY;
    return has_exited && (uint8_t)image->exit_status
               ? arena_printf(&audit->arena, "failed with status %d", (uint8_t)image->exit_status)
               : NULL;
}

static const char *flaw_in_command(struct audit *audit, const struct compared_run *run)
{
    if (!run->source->has_command) {
        const char *end = describe_end(audit, run, 0);
        return end ? arena_printf(&audit->arena, "is of a command that %s", end) : NULL;
    }
    int status = (int)run->source->command.wait_status;
    if (WIFSIGNALED(status))
        return arena_printf(&audit->arena,
                            "is of a command that crashed or was killed, by signal %d (%s)",
                            WTERMSIG(status), strsignal(WTERMSIG(status)));
    return status ? arena_printf(&audit->arena, "is of a command that failed with status %d",
                                 WEXITSTATUS(status))
                  : NULL;
}

static bool was_paused(const struct compared_run *run)
{
    const struct catalog *catalog = &run->recording->catalog;
    bool is_paused = run->profile->health->run.paused_cpu_ns;
    for (size_t i = 0; i < catalog->images.count; i++)
        is_paused |= catalog->images.items[i].status.paused ||
                     catalog->images.items[i].record.flags & PROCESS_STARTED_PAUSED;
    return is_paused;
}

static const char *flaw_in_coverage(const struct compared_run *run)
{
    const struct run_figures *figures = &run->profile->health->run;
    const struct image *first = recording_first_image(run->recording);
    if (was_paused(run))
        return "was paused for some or all of its time; to gate on a part of a run, record all of "
               "it and use --focus, --tag or --from";
    if (process_outcome(run->recording, 0) == OUTCOME_UNFOLLOWED_EXEC)
        return "went on to run a program that was not profiled";
    for (size_t i = 0; i < run->recording->catalog.processes.count; i++)
        if (process_outcome(run->recording, i) == OUTCOME_STEPPED_ASIDE)
            return "restricted itself, so that the agent had to step aside";
    if (!first->has_beginning && !run->recording->catalog.runs.items[0].is_excerpt)
        return "lacks its beginning: a file of it is gone";
    if (figures->overwritten_samples)
        return "lacks the samples that its flight recorder overwrote";
    if (share_of(figures->lost_samples, figures->samples + figures->lost_samples) > MOST_LOST)
        return "lost too many of its samples; raise SAMPLER_BUFFER";
    if (profile_events[run->profile->event].is_snapshot && figures->lost_frees)
        return "lost the records of some frees; raise SAMPLER_BUFFER";
    return NULL;
}

static bool gates_on_all_cpu_time(const struct audit *audit)
{
    return !audit->is_on_elapsed && audit->sides->event == PROFILE_CPU &&
           !selects_a_part(audit->sides->dumps[SIDE_OLD].recording->selection);
}

static const char *flaw_in_cpu_time(struct audit *audit, const struct compared_run *run)
{
    const struct run_figures *figures = &run->profile->health->run;
    const struct command_record *command = &run->source->command;
    double waited_for =
        audit->sides->has_commands ? (double)command->user_ns + (double)command->system_ns : 0;
    double charged = fmax(waited_for, (double)figures->actual_cpu_ns);
    double unseen =
        fmax(0, charged - (double)figures->sampled_cpu_ns - (double)figures->overhead_cpu_ns);
    audit->charged_by_run[run->index] = charged;
    audit->unseen_by_run[run->index] = unseen;
    if (unseen < LEAST_UNSEEN_NS || unseen <= charged / 2)
        return NULL;
    return arena_printf(&audit->arena,
                        "has no samples for %s of its %s of CPU time, as when a child is not "
                        "profiled; gate on a part with --focus, or on --elapsed",
                        format_duration(weight_of(unseen)).text,
                        format_duration(weight_of(charged)).text);
}

static void note_mishaps(struct audit *audit, const struct compared_run *run, const char *name)
{
    for (size_t i = 0; i < run->recording->catalog.processes.count; i++) {
        const char *program = intern_copy(&audit->programs[run->side], last_image(run, i)->name);
        const char *end = describe_end(audit, run, i);
        bool is_kill = process_outcome(run->recording, i) == OUTCOME_KILLED;
        if (!end || (*map_at(&audit->mishap_counts, (uintptr_t)program, is_kill))++)
            continue;
        struct mishap mishap = {run->side, program,
                                arena_printf(&audit->arena, "in %s, %s %s", name, program, end),
                                is_kill};
        array_push(&audit->mishaps, mishap);
    }
}

void audit_run(struct audit *audit, const struct compared_run *run)
{
    char *name = compared_run_name(run);
    bool needs_agent = !audit->is_on_elapsed || !audit->sides->has_commands;
    const char *flaw = flaw_in_files(run);
    if (!flaw)
        flaw = flaw_in_command(audit, run);
    if (!flaw && needs_agent)
        flaw = flaw_in_coverage(run);
    if (!flaw && gates_on_all_cpu_time(audit))
        flaw = flaw_in_cpu_time(audit, run);
    if (flaw)
        array_push(&audit->reasons, arena_printf(&audit->arena, "%s %s", name, flaw));
    else
        note_mishaps(audit, run, name);
    free(name);
}

// Good scripts kill their servers, and ask grep questions. So a process that ends badly counts only
// if none like it does on the other side, where the program may have another name.
static bool is_customary(const struct audit *audit, const struct mishap *mishap)
{
    bool has_namesake = interner_find(&audit->programs[!mishap->side], mishap->program,
                                      strlen(mishap->program)) != INTERN_ABSENT;
    for (size_t i = 0; i < audit->mishaps.count; i++) {
        const struct mishap *other = &audit->mishaps.items[i];
        if (other->side == mishap->side || other->is_kill != mishap->is_kill)
            continue;
        bool is_renamed =
            !has_namesake && interner_find(&audit->programs[mishap->side], other->program,
                                           strlen(other->program)) == INTERN_ABSENT;
        if (is_renamed || strcmp(other->program, mishap->program) == 0)
            return true;
    }
    return false;
}

static void audit_mishaps(struct audit *audit)
{
    for (size_t i = 0; i < audit->mishaps.count; i++) {
        const struct mishap *mishap = &audit->mishaps.items[i];
        if (!is_customary(audit, mishap))
            array_push(&audit->reasons,
                       arena_printf(&audit->arena, "%s, which never happens in %s",
                                    mishap->description, audit->sides->dumps[!mishap->side].path));
    }
}

static bool has_samples(const struct compared_dump *dump)
{
    return dump->recording->census.totals[profile_events[dump->profile->event].source].samples;
}

// Code that is new can be selected, and no lock or leak at all is a true result. But code that is
// no longer found has more likely been renamed or inlined than become free.
static void audit_selection(struct audit *audit)
{
    const struct compared_dump *old = &audit->sides->dumps[SIDE_OLD];
    const struct compared_dump *new = &audit->sides->dumps[SIDE_NEW];
    enum profile_event event = audit->sides->event;
    for (const struct compared_dump *dump = old; dump <= new; dump++) {
        bool may_be_empty =
            profile_events[event].is_incidental ||
            (profile_event_is_bytes(event) && (has_samples(old) || has_samples(new)));
        if (!has_samples(dump) && !may_be_empty)
            array_push(&audit->reasons, arena_printf(&audit->arena, "%s has no %s samples",
                                                     dump->path, profile_event_name(event)));
    }
    if (audit->reasons.count || !selects_a_part(new->recording->selection) ||
        new->profile->total.weight)
        return;
    array_push(&audit->reasons,
               old->profile->total.weight
                   ? arena_printf(&audit->arena,
                                  "the selectors match no samples in %s, though they do in %s; "
                                  "the code may have been renamed",
                                  new->path, old->path)
                   : arena_printf(&audit->arena, "the selectors match no samples in %s or %s",
                                  old->path, new->path));
}

// Work that is added where the agent is not leaves the total as it was.
static void audit_unseen_growth(struct audit *audit, double limit)
{
    struct spread_plan plan;
    spread_plan_init(&plan, audit->sides->runs, audit->charged_by_run, audit->sides->alternates);
    struct spread charged = spread_of(&plan, audit->charged_by_run, 0);
    struct spread unseen = spread_of(&plan, audit->unseen_by_run, 0);
    spread_plan_free(&plan);
    double growth = unseen.typical[SIDE_NEW] - unseen.typical[SIDE_OLD];
    if (growth > fmax(fmax(unseen.noise, LEAST_UNSEEN_NS), charged.typical[SIDE_OLD] * limit / 100))
        array_push(&audit->reasons,
                   arena_printf(&audit->arena,
                                "the CPU time that is in no sample grew from %s to %s, as when a "
                                "child is not profiled",
                                format_duration(weight_of(unseen.typical[SIDE_OLD])).text,
                                format_duration(weight_of(unseen.typical[SIDE_NEW])).text));
}

// A run with a flaw explains whatever else would be found.
void audit_finish(struct audit *audit, double limit, bool is_exceeded)
{
    if (!audit->reasons.count)
        audit_mishaps(audit);
    if (!audit->reasons.count && !audit->is_on_elapsed)
        audit_selection(audit);
    if (!audit->reasons.count && !is_exceeded && gates_on_all_cpu_time(audit))
        audit_unseen_growth(audit, limit);
}
