#include "recording/contents.h"

#include "base/progress.h"
#include "dump/clock.h"

enum {
    LAST_PACKED_RECORD = 127,
    RECORDS_PER_PROGRESS = 64,
    FEWEST_SAMPLES_TO_TRIM = 1 << 16,
};

static void add_record(struct recording *recording, const struct dump_file *file,
                       const struct record *record)
{
    struct catalog *catalog = &recording->catalog;
    if (record->type >= RECORD_FIRST_PACKED && record->type <= LAST_PACKED_RECORD)
        recording->malformed_packed_records += !symbols_add_packed(catalog->symbols, record);
    if (record->type == RECORD_COMMAND) {
        uint32_t run = catalog_run(catalog, file);
        catalog->runs.items[run].has_command = true;
        catalog->runs.items[run].command = record->command;
    }
    if (record->type < RECORD_SAMPLES || record->type > RECORD_LAUNCH)
        return;
    uint32_t image = catalog_image(catalog, file);
    if (catalog->images.items[image].end == IMAGE_REPLACED &&
        record->type != RECORD_LAUNCH) // that exec failed
        catalog->images.items[image].end = IMAGE_UNFINISHED;
    if (catalog->images.items[image].end == IMAGE_STEPPED_ASIDE) // only in part
        catalog->images.items[image].end = IMAGE_UNFINISHED;
    catalog_add(catalog, image, record);
    tally_add(&recording->tally, image, record);
}

struct time_range recording_range(const struct recording *recording, const struct run *run)
{
    struct time_range range = time_range_of(recording->selection, run);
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
        struct profile_sample sample = tally->samples.items[i];
        const struct run *run = catalog_run_of(&recording->catalog, tally_image(tally, sample.row));
        if (run->start_realtime_ns + sample.time_ns >= oldest)
            tally->samples.items[kept++] = sample;
    }
    tally->samples.count = kept;
}

static void show_progress(const struct dump_set *files)
{
    const struct dump_file *file = &files->files.items[files->current];
    uint64_t steps = 1000;
    progress_update("reading", files->current * steps + file->offset * steps / file->size,
                    files->files.count * steps);
}

static void read_records(struct recording *recording)
{
    struct dump_set *files = &recording->files;
    size_t trim_at = 2 * recording->tally.samples.count + FEWEST_SAMPLES_TO_TRIM;
    for (size_t i = 0; i < files->files.count; i++)
        catalog_run(&recording->catalog, &files->files.items[i]);
    struct record record;
    for (uint64_t count = 1; dump_set_next(files, &record); count++) {
        add_record(recording, &files->files.items[files->current], &record);
        if (count % RECORDS_PER_PROGRESS == 0)
            show_progress(files);
        if (recording->window_ns && recording->tally.samples.count > trim_at) {
            move_window(recording, false);
            trim_at = 2 * recording->tally.samples.count + FEWEST_SAMPLES_TO_TRIM;
        }
    }
    progress_clear();
    tally_settle(&recording->tally);
    catalog_link_processes(&recording->catalog);
    recording->books = books_balance(&recording->catalog);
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
    read_records(recording);
}

struct recording *recording_open(const struct recording_request *request, struct error *err)
{
    static const struct selection everything;
    struct dump_set files;
    if (request->run)
        dump_set_open_run(&files, request->run);
    else if (!dump_set_open(&files, request->paths, request->path_count, err))
        return NULL;
    struct recording *recording = mem_alloc(1, sizeof *recording);
    recording->selection = request->selection ? request->selection : &everything;
    recording->keep_samples = request->keep_samples;
    recording->window_ns = request->window_ns;
    recording->files = files;
    struct symbols_options options = selection_symbols_options(recording->selection);
    catalog_init(&recording->catalog, &options);
    tally_init(&recording->tally, &recording->catalog, recording->selection,
               request->keep_samples || request->window_ns);
    recording->is_running = dump_set_is_running(&recording->files);
    dump_set_grow(&recording->files);
    read_records(recording);
    return recording;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    tally_free(&recording->tally);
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
        events |= recording->tally.totals[event].samples ? 1U << event : 0;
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
