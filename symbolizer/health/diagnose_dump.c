#include "health/parts.h"

#include "health/pauses.h"

#include <inttypes.h>
#include <sys/wait.h>

enum {
    MAX_FILES_NAMED = 3,
};

static bool diagnose_file(const struct diagnosis *d, const struct dump_file *file)
{
    size_t before = d->warnings->count;
    if (file->read_errno && !file->is_gone)
        diagnosis_add(d, d->warnings, "%s could not be read past byte %" PRIu64 ": %s.", file->path,
                      file->offset, strerror(file->read_errno));
    else if (file->tail_bytes && !d->recording->is_running)
        diagnosis_add(d, d->warnings,
                      "%s is cut short: its last chunk is damaged and left out. A full disk or an "
                      "unfinished copy does that.",
                      file->path);
    if (file->damage.chunks)
        diagnosis_add(d, d->warnings,
                      "%s has %" PRIu64 " damaged chunk%s (%s)%s. Every whole chunk was read; the "
                      "samples in the others are missing.",
                      file->path, file->damage.chunks, plural(file->damage.chunks),
                      format_bytes(file->damage.bytes).text,
                      file->header_is_lost ? ", its header among them" : "");
    else if (file->header_is_lost)
        diagnosis_add(d, d->warnings, "%s has lost its header and all before it.", file->path);
    return d->warnings->count > before;
}

static void diagnose_damage(const struct diagnosis *d)
{
    const struct recording *recording = d->recording;
    size_t named = 0;
    for (size_t i = 0; i < recording->files.files.count && named < MAX_FILES_NAMED; i++)
        named += diagnose_file(d, &recording->files.files.items[i]);
    uint64_t malformed = recording->reader->malformed_records;
    if (malformed)
        diagnosis_add(d, d->warnings,
                      "The dump is damaged: %" PRIu64 " record%s could not be read in full.",
                      malformed, plural(malformed));
}

// With the agent exported in LD_PRELOAD, any small command replaces the dump.
static void point_to_earlier_dump(const struct diagnosis *d)
{
    const struct recording *recording = d->recording;
    // Nothing tells how long a run that was killed went on after its last record.
    if (recording->is_running || is_attached(d) || !recording->catalog.processes.count ||
        process_last_image(&recording->catalog, 0)->end == IMAGE_UNFINISHED ||
        recording->catalog.runs.items[0].end_ns >= DUMP_BRIEF_RUN_NS)
        return;
    char *path = mem_printf("%s.old", recording->files.names.items[0]);
    struct dump_file old;
    struct error ignored;
    if (dump_file_open(&old, path, &ignored)) {
        diagnosis_add(d, d->warnings,
                      "This run of '%s' lasted only %s. The run before it, of %s, is in %s.",
                      recording_program(recording), format_duration(d->run->duration_ns).text,
                      format_date(old.header.start_realtime_ns).text, path);
        dump_file_close(&old);
    }
    free(path);
}

static void pass_on_agent_warnings(const struct diagnosis *d)
{
    const struct interner *warnings = &d->recording->catalog.warnings;
    for (uint32_t i = 0; i < warnings->keys.count && i < HEALTH_MAX_AGENT_WARNINGS; i++)
        diagnosis_add(d, d->warnings, "While recording: %s", interner_text(warnings, i));
    if (warnings->keys.count > HEALTH_MAX_AGENT_WARNINGS)
        diagnosis_add(d, d->warnings, "The agent had more to say; 'sampler info' lists it all.");
}

// NULL if none ended that way.
static const char *name_processes(const struct diagnosis *d, enum process_outcome outcome)
{
    const struct catalog *catalog = &d->recording->catalog;
    size_t first = 0, count = 0;
    for (size_t i = 0; i < catalog->processes.count; i++)
        if (process_outcome(d->recording, i) == outcome && count++ == 0)
            first = i;
    return count ? processes_label(d, first, count) : NULL;
}

// What the processes that were killed took with them.
static const char *name_loss(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    bool has_flushed = false, has_overwritten = false;
    for (size_t i = 0; i < catalog->processes.count; i++) {
        const struct image *last = &catalog->images.items[catalog->processes.items[i].last_image];
        if (process_outcome(d->recording, i) == OUTCOME_KILLED)
            *(last->record.flags & PROCESS_OVERWRITES ? &has_overwritten : &has_flushed) = true;
    }
    return !has_overwritten ? "any samples since the last flush are missing"
           : has_flushed ? "any samples since the last flush, or in a flight recorder, are missing"
                         : "what the flight recorder held is missing";
}

// `record` knows how its command ended, which tells enough if no other process is unfinished.
static const char *explain_abrupt_end(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    const struct run *run = &catalog->runs.items[0];
    bool is_known = catalog->runs.count == 1 && run->has_command && !d->run->damaged_chunks &&
                    recording_first_image(d->recording)->record.flags & PROCESS_FIRST_OF_RUN;
    for (size_t i = 1; i < catalog->processes.count; i++)
        is_known &= process_outcome(d->recording, i) != OUTCOME_KILLED;
    int status = (int)run->command.wait_status;
    if (is_attached(d))
        return "ended without a last record (it crashed or was killed, or sampler was)";
    if (!is_known)
        return "did not exit cleanly (killed, crashed, or ended past libc as Go programs do), or "
               "still ran when this dump was copied or cut";
    if (WIFSIGNALED(status))
        return arena_printf(&d->profile->arena, "did not exit cleanly but by signal %d (%s)",
                            WTERMSIG(status), strsignal(WTERMSIG(status)));
    return "ended without a last record, as Go programs and those that cannot write the dump do";
}

// With the root of a rotating run, a reader expects all of it.
static void diagnose_missing_start(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    const struct run *run = NULL, *previous = NULL;
    for (size_t i = 0; i < catalog->processes.count && !run; i++) {
        uint32_t image = catalog->processes.items[i].first_image;
        const struct image *first = &catalog->images.items[image];
        const struct run *own = catalog_run_of(catalog, image);
        if (own != previous && own->is_rotated && !own->is_excerpt && first->has_record &&
            !first->has_beginning)
            run = own;
        previous = own;
    }
    if (run && d->recording->window_ns == 0)
        diagnosis_add(
            d, d->notes,
            "The run's earliest files are gone, as with SAMPLER_KEEP. These begin after "
            "%s.",
            format_duration(run->begin_ns < run->end_ns ? run->begin_ns : run->end_ns).text);
}

static void diagnose_endings(const struct diagnosis *d)
{
    const char *names = name_processes(d, OUTCOME_KILLED);
    if (names)
        diagnosis_add(d, d->warnings, "%s %s, so %s.", names, explain_abrupt_end(d), name_loss(d));
    else if (d->run->processes == 0 && !d->recording->is_running)
        diagnosis_add(d, d->warnings, "The dump holds no process: it ends before the first.");
    if ((names = name_processes(d, OUTCOME_UNFOLLOWED_EXEC)) && is_attached(d))
        diagnosis_add(d, d->notes,
                      "%s went on to run a program that could not be attached to in time.", names);
    else if (names)
        diagnosis_add(d, d->notes,
                      "%s went on to run a program that was not profiled, such as one that is "
                      "static or setuid, or had LD_PRELOAD or SAMPLER_RUN taken from it.",
                      names);
    if (d->recording->is_running && d->recording->window_ns == 0)
        diagnosis_add(d, d->notes, "The run is still going%s.",
                      d->health->is_paused ? ", with sampling paused" : "");
}

void diagnose_dump(const struct diagnosis *d)
{
    diagnose_damage(d);
    point_to_earlier_dump(d);
    pass_on_agent_warnings(d);
    diagnose_endings(d);
    diagnose_missing_start(d);
    if (has_unanswered_pause(d->recording))
        diagnosis_add(d, d->notes,
                      "A process has written nothing since 'sampler pause'. If it was sampling, "
                      "its flight recorder is written when it next computes: look again then.");
}
