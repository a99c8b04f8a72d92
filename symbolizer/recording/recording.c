#include "recording/contents.h"

#include "dump/clock.h"

enum {
    FEWEST_SAMPLES_TO_TRIM = 1 << 16
};

struct time_range recording_range(const struct recording *recording, const struct run *run)
{
    return recording_range_of(recording, recording->selection, run);
}

struct time_range recording_range_of(const struct recording *recording,
                                     const struct selection *selection, const struct run *run)
{
    struct time_range range = time_range_of(selection, run);
    uint64_t window_from = excess(recording->window_start, run->start_realtime_ns);
    range.from_ns = window_from > range.from_ns ? window_from : range.from_ns;
    return range;
}

// Of several runs, only the latest can be running on this machine.
static uint64_t latest_date(const struct recording *recording, bool includes_now)
{
    const struct run *newest = NULL;
    uint64_t latest = 0;
    for (size_t i = 0; i < recording->catalog.runs.count; i++) {
        const struct run *run = &recording->catalog.runs.items[i];
        if (run->start_realtime_ns + run->end_ns > latest)
            latest = run->start_realtime_ns + run->end_ns;
        if (!newest || run->start_realtime_ns > newest->start_realtime_ns)
            newest = run;
    }
    uint64_t now = includes_now && newest
                       ? newest->start_realtime_ns + run_time(newest, dump_clock_now_ns())
                       : 0;
    return now > latest ? now : latest;
}

static void move_window(struct recording *recording, bool up_to_now)
{
    struct tally *tally = &recording->tally;
    recording->window_start = excess(latest_date(recording, up_to_now), recording->window_ns);
    // Once the run ends, the window goes back from now to its last sample.
    uint64_t oldest = excess(latest_date(recording, false), recording->window_ns);
    size_t kept = 0;
    for (size_t i = 0; i < tally->samples.count; i++) {
        struct timed_sample sample = tally->samples.items[i];
        const struct run *run = catalog_run_of(&recording->catalog, tally_image(tally, sample.row));
        if (run->start_realtime_ns + sample.time_ns >= oldest)
            tally->samples.items[kept++] = sample;
    }
    tally->samples.count = kept;
}

static void take(struct recording *recording, struct reader *reader, const struct reading *reading)
{
    // A recording that is followed cannot wait for the whole family.
    if (recording->selection->pid_trees.count && !recording->tally.wants_replay &&
        recording->catalog.linked_images < recording->catalog.images.count)
        catalog_link_processes(&recording->catalog);
    tally_add(&recording->tally, reader, reading);
    memory_log_add(&recording->memory, &recording->tally, reader, reading);
    stalls_add(&recording->stalls, &recording->tally, reader, reading);
}

static void free_rows(struct recording *recording)
{
    tally_free(&recording->tally);
    memory_log_free(&recording->memory);
    stalls_free(&recording->stalls);
}

static void replay(struct recording *recording)
{
    struct tally *tally = &recording->tally;
    free_rows(recording);
    tally_init(tally, &recording->catalog, recording->selection, recording->needs, true);
    struct reader *reader = reader_replay(recording->reader, &recording->scales);
    for (const struct reading *reading; (reading = reader_next(reader));)
        take(recording, reader, reading);
    reader_destroy(reader);
    tally_settle(tally);
}

bool recording_drop_stacks(struct recording *recording)
{
    if (!recording->later_needs.no_stacks)
        return false;
    recording->needs = recording->later_needs;
    replay(recording);
    return true;
}

// Only a pattern needs to know which stacks go with which traits.
static void plan_needs(struct recording *recording, struct needs needs)
{
    const struct selection *selection = recording->selection;
    needs.no_stacks &= !selection->focus.count && !selection->ignore.count;
    recording->later_needs = needs;
    recording->needs = needs.no_stacks ? needs_only(0) : needs;
}

static void read_on(struct recording *recording)
{
    struct catalog *catalog = &recording->catalog;
    struct tally *tally = &recording->tally;
    size_t trim_at = 2 * tally->samples.count + FEWEST_SAMPLES_TO_TRIM;
    for (size_t i = 0; i < recording->files.files.count; i++)
        catalog_run(catalog, &recording->files.files.items[i]);
    for (const struct reading *reading; (reading = reader_next(recording->reader));) {
        census_add(&recording->census, catalog, reading);
        take(recording, recording->reader, reading);
        if (recording->window_ns && tally->samples.count > trim_at) {
            move_window(recording, false);
            trim_at = 2 * tally->samples.count + FEWEST_SAMPLES_TO_TRIM;
        }
    }
    scales_free(&recording->scales);
    scales_init(&recording->scales, &recording->reader->weights, catalog);
    recording->cadence = cadence_judge(&recording->census.cadence);
    catalog_link_processes(catalog);
    if (tally->wants_replay)
        replay(recording);
    tally_settle(tally);
    recording->books = books_balance(catalog);
    if (recording->window_ns)
        move_window(recording, recording->is_running);
}

// Whether it runs is asked first and sizes after, so that a run that has just ended is read to its
// end.
void recording_poll(struct recording *recording)
{
    recording->is_running = dump_set_is_running(&recording->files);
    dump_set_refresh(&recording->files);
    recording->is_running |= dump_set_is_running(&recording->files);
    read_on(recording);
    symbols_refresh(recording->catalog.symbols);
}

// A rotated file says only when its period ends.
static uint64_t first_date(const struct dump_set *set)
{
    uint64_t first = UINT64_MAX;
    for (size_t i = 0; i < set->files.count; i++) {
        const struct dump_header *header = &set->files.items[i].header;
        first =
            smaller(first, header->sequence ? header->end_realtime_ns : header->start_realtime_ns);
    }
    return first;
}

struct recording *recording_open(const struct recording_request *request, struct error *err)
{
    if (request->selection && request->selection->from.is_relative &&
        !request->selection->to.is_set) {
        error_set(err, "a --from with a minus sign counts back from --to, so give that too");
        return NULL;
    }
    struct dump_set files;
    if (request->run)
        dump_set_open_run(&files, request->run);
    else if (!dump_set_open(&files, request->paths, request->path_count, err))
        return NULL;
    struct recording *recording = mem_alloc(1, sizeof *recording);
    if (request->selection)
        recording->settled = *request->selection;
    time_range_settle(&recording->settled, first_date(&files));
    recording->selection = &recording->settled;
    plan_needs(recording, request->needs);
    recording->window_ns = request->window_ns;
    recording->files = files;
    struct symbols_options options = selection_symbols_options(recording->selection);
    struct symbols *symbols =
        request->run ? symbols_share(request->whole->catalog.symbols) : symbols_create(&options);
    catalog_init(&recording->catalog, symbols);
    recording->reader = reader_create(&recording->catalog, &recording->files, NULL);
    struct needs needs = recording->needs;
    needs.samples |= request->window_ns != 0;
    tally_init(&recording->tally, &recording->catalog, recording->selection, needs, false);
    // A child's records may come before its parent's.
    recording->tally.wants_replay = recording->selection->pid_trees.count && !request->window_ns;
    recording->is_running = dump_set_is_running(&recording->files);
    dump_set_grow(&recording->files);
    read_on(recording);
    return recording;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    free_rows(recording);
    scales_free(&recording->scales);
    census_free(&recording->census);
    reader_destroy(recording->reader);
    symbols_destroy(recording->catalog.symbols);
    catalog_free(&recording->catalog);
    dump_set_close(&recording->files);
    free(recording);
}

unsigned recording_events(const struct recording *recording)
{
    unsigned events = 0;
    for (size_t i = 0; i < recording->catalog.images.count; i++)
        events |= (unsigned)recording->catalog.images.items[i].record.events;
    for (unsigned event = 0; event < EVENT_COUNT; event++)
        events |= recording->census.totals[event].samples ? 1U << event : 0;
    unsigned profiled = 0;
    FOR_EACH_PROFILE_EVENT (event)
        profiled |= 1U << profile_events[event].source;
    return events & profiled ? events & profiled : 1U << EVENT_CPU;
}

bool recording_has_event(const struct recording *recording, enum profile_event event)
{
    return event == PROFILE_DEFAULT ||
           recording_events(recording) >> profile_events[event].source & 1;
}

const struct image *recording_first_image(const struct recording *recording)
{
    static const struct image none = {
        .name = "", .executable = "", .command_line = "", .host_name = "", .next = NO_INDEX};
    const struct catalog *catalog = &recording->catalog;
    return catalog->processes.count
               ? &catalog->images.items[catalog->processes.items[0].first_image]
               : &none;
}

// Whether the processes that began while `launcher` ran used a third of the run's CPU time.
static bool started_much_work(const struct catalog *catalog, const struct image *launcher)
{
    const struct image *images = catalog->images.items;
    uint64_t exec_time = images[launcher->next].record.timestamp, started_ns = 0, total_ns = 0;
    for (size_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &images[i];
        if (image->run != launcher->run)
            continue;
        uint64_t began =
            images[catalog->processes.items[image->process].first_image].record.timestamp;
        total_ns += image->status.active_cpu_ns;
        if (image->process != launcher->process && began >= launcher->record.timestamp &&
            began < exec_time)
            started_ns += image->status.active_cpu_ns;
    }
    return started_ns > total_ns / 3;
}

const char *recording_program(const struct recording *recording)
{
    const struct image *image = recording_first_image(recording);
    while (image->next != NO_INDEX && !started_much_work(&recording->catalog, image))
        image = &recording->catalog.images.items[image->next];
    return image->name;
}
