#include "views/sides.h"

#include "recording/contents.h"

// PROFILE_DEFAULT if there is none.
static enum profile_event first_shared_event(const struct sides *sides)
{
    FOR_EACH_PROFILE_EVENT (event)
        if (recording_has_event(sides->dumps[SIDE_OLD].recording, event) &&
            recording_has_event(sides->dumps[SIDE_NEW].recording, event))
            return event;
    return PROFILE_DEFAULT;
}

static int compare_starts(const void *a, const void *b)
{
    const struct dump_run *x = a, *y = b;
    return x->start_realtime_ns != y->start_realtime_ns
               ? COMPARE(x->start_realtime_ns, y->start_realtime_ns)
               : COMPARE(x->id, y->id);
}

// Either side may go first in each round.
static bool have_taken_turns(const struct dump_runs *old, const struct dump_runs *new)
{
    if (old->count != new->count)
        return false;
    for (size_t i = 1; i < old->count; i++)
        if (old->items[i].start_realtime_ns <= new->items[i - 1].start_realtime_ns ||
            new->items[i].start_realtime_ns <= old->items[i - 1].start_realtime_ns)
            return false;
    return true;
}

bool sides_open(struct sides *sides, char *const *paths, const struct selection *selection,
                unsigned traits, struct error *err)
{
    *sides = (struct sides){.has_commands = true};
    struct needs needs = needs_only(traits);
    // Neither dump alone tells which event they share.
    needs.only_one_event = selection->event != PROFILE_DEFAULT;
    struct compared_dump *dumps = sides->dumps;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct compared_dump *dump = &dumps[side];
        struct recording_request request = {
            .paths = &paths[side], .path_count = 1, .selection = selection, .needs = needs};
        dump->path = paths[side];
        if (!(dump->recording = recording_open(&request, err)))
            return false;
        dump->runs = dump_set_runs(&dump->recording->files);
        array_sort(&dump->runs, compare_starts);
        sides->runs[side] = dump->runs.count;
        for (size_t i = 0; i < dump->runs.count; i++)
            sides->has_commands &= dump->runs.items[i].has_command;
    }
    sides->alternates = have_taken_turns(&dumps[SIDE_OLD].runs, &dumps[SIDE_NEW].runs);
    sides->event = selection->event ? selection->event : first_shared_event(sides);
    if (sides->event == PROFILE_DEFAULT)
        return error_set(err, "%s and %s have no event in common", paths[SIDE_OLD],
                         paths[SIDE_NEW]);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (!(dumps[side].profile = assessed_profile(dumps[side].recording, sides->event, err)))
            return false;
    return true;
}

void sides_close(struct sides *sides)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        profile_destroy(sides->dumps[side].profile);
        recording_close(sides->dumps[side].recording);
        array_free(&sides->dumps[side].runs);
    }
}

char *compared_run_name(const struct compared_run *run)
{
    return run->dump->runs.count == 1
               ? mem_strdup(run->dump->path)
               : mem_printf("run %zu of %s", run->number + 1, run->dump->path);
}

static bool visit_run(struct compared_run run, enum profile_event event,
                      void (*visit)(const struct compared_run *, void *), void *context,
                      struct error *err)
{
    if (run.dump->runs.count == 1) {
        run.recording = run.dump->recording;
        run.profile = run.dump->profile;
        visit(&run, context);
        return true;
    }
    struct recording_request request = {.selection = run.dump->recording->selection,
                                        .needs = run.dump->recording->needs,
                                        .run = run.source,
                                        .whole = run.dump->recording};
    struct recording *recording = recording_open(&request, err);
    struct profile *profile = recording ? assessed_profile(recording, event, err) : NULL;
    run.recording = recording;
    run.profile = profile;
    if (profile)
        visit(&run, context);
    else if (recording && !recording_has_event(recording, event))
        error_set(err,
                  "run %zu of %s did not record the %s event, as others did; give all runs the "
                  "same --events, or choose another with --event",
                  run.number + 1, run.dump->path, profile_event_name(event));
    bool is_visited = profile;
    profile_destroy(profile);
    recording_close(recording);
    return is_visited;
}

bool sides_visit_runs(const struct sides *sides,
                      void (*visit)(const struct compared_run *run, void *context), void *context,
                      struct error *err)
{
    size_t index = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct compared_dump *dump = &sides->dumps[side];
        for (size_t i = 0; i < dump->runs.count; i++) {
            struct compared_run run = {.dump = dump,
                                       .side = side,
                                       .number = i,
                                       .index = index++,
                                       .source = &dump->runs.items[i]};
            if (!visit_run(run, sides->event, visit, context, err))
                return false;
        }
    }
    return true;
}
