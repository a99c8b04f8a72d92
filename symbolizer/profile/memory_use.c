#include "profile/memory_use.h"

#include "profile/snapshots.h"

// Where an image's part of a curve stands.
struct trace {
    struct curve *curve;
    const struct run *run;
    struct time_range range;
    uint64_t size;
};

static struct trace trace_of(struct curve *curve, const struct recording *recording, uint32_t image)
{
    const struct run *run = catalog_run_of(&recording->catalog, image);
    return (struct trace){curve, run, time_range_of(recording->selection, run), 0};
}

static void move_to(struct trace *trace, uint64_t time_ns, uint64_t size)
{
    // With several runs, what one had at the end of its range must not count in the next.
    uint64_t last_ns = smaller(trace->range.to_ns, trace->run->end_ns);
    if (time_ns > last_ns) {
        time_ns = last_ns + 1;
        size = 0;
    }
    curve_add(trace->curve, date_within(trace->run, trace->range, time_ns), size - trace->size);
    trace->size = size;
}

static void end_image(struct trace *trace, const struct recording *recording, uint32_t image)
{
    move_to(trace, image_memory_end(&recording->catalog, image) + 1, 0);
}

static struct curve ends_of_heaps(const struct recording *recording)
{
    struct curve ends = {0};
    for (uint32_t image = 0; image < recording->memory.heap_by_image.count; image++) {
        struct trace trace = trace_of(&ends, recording, image);
        trace.size = recording->memory.heap_by_image.items[image];
        end_image(&trace, recording, image);
    }
    return ends;
}

static struct curve mapped_curve(struct recording *recording)
{
    struct curve curve = {0};
    size_t count = sort_mappings(recording);
    const struct mapping_change *changes = recording->memory.mappings.items;
    for (size_t i = 0; i < count;) {
        uint32_t image = changes[i].image;
        struct trace trace = trace_of(&curve, recording, image);
        struct address_space space = {0};
        for (; i < count && changes[i].image == image; i++) {
            address_space_apply(&space, &changes[i]);
            move_to(&trace, changes[i].time_ns, space.held_bytes);
        }
        end_image(&trace, recording, image);
        struct piece_list rest = address_space_end(&space);
        array_free(&rest);
    }
    return curve;
}

static int compare_readings(const void *left, const void *right)
{
    const struct resident_reading *a = left, *b = right;
    return a->image != b->image ? COMPARE(a->image, b->image) : COMPARE(a->time_ns, b->time_ns);
}

enum resident_part {
    RESIDENT_TOTAL,
    RESIDENT_OWN,
    RESIDENT_CEILING,
    RESIDENT_PARTS
};

// Only a process that runs is looked at, so a reading says more of the time before it than after.
// A rise of the kernel's high-water mark shows a peak between two readings. What a fork child began
// with counts for its parent, and what a process had when it was attached to for nobody.
static void trace_resident(struct trace traces[RESIDENT_PARTS], const struct recording *recording,
                           const struct resident_reading *readings, size_t count)
{
    const struct image *image = &recording->catalog.images.items[readings->image];
    const struct run *run = traces->run;
    uint64_t first = bytes_of_kib(image->status.first_anonymous_kib);
    uint64_t inherited = image->record.flags & (PROCESS_FORKED | PROCESS_ATTACHED) ? first : 0;
    // The records of a later file or of a flight recorder say nothing of the time before them.
    bool has_past =
        !image->has_beginning || image->record.flags & (PROCESS_OVERWRITES | PROCESS_ATTACHED);
    struct resident_reading before = {.time_ns = larger(run_time(run, image->record.timestamp),
                                                        smaller(run->begin_ns, readings->time_ns)),
                                      .highest = has_past ? readings->highest : 0};
    for (const struct resident_reading *now = readings; now < readings + count; before = *now++) {
        uint64_t spike = now->highest > before.highest ? excess(now->highest, now->total) : 0;
        uint64_t release = spike ? releases_busiest(&recording->memory.releases, now->image,
                                                    before.time_ns + 1, now->time_ns)
                                 : 0;
        uint64_t fall =
            release ? release : before.time_ns + excess(now->time_ns, before.time_ns) / 2 + 2;
        // On the way to a peak, it has not fallen yet.
        uint64_t held = spike ? excess(before.total, now->total) : 0;
        const struct {
            uint64_t time_ns, extra;
        } points[] = {{before.time_ns + 1, held}, {fall - 1, spike}, {fall, 0}};
        for (size_t i = 0; i < COUNT_OF(points); i++) {
            uint64_t time_ns = points[i].time_ns, extra = points[i].extra;
            move_to(&traces[RESIDENT_TOTAL], time_ns, excess(now->total + extra, inherited));
            move_to(&traces[RESIDENT_OWN], time_ns, excess(now->anonymous + extra, first));
        }
        move_to(&traces[RESIDENT_CEILING], before.time_ns + 1, excess(now->highest, inherited));
    }
}

// With `by_image`, the totals go there, to a curve for each image. Returns whether there was a
// reading.
static bool trace_images(struct recording *recording, struct curve parts[RESIDENT_PARTS],
                         struct curve *by_image)
{
    struct catalog *catalog = &recording->catalog;
    bool has_reading = false;
    array_sort(&catalog->resident_readings, compare_readings);
    const struct resident_reading *readings = catalog->resident_readings.items;
    for (size_t first = 0, end; first < catalog->resident_readings.count; first = end) {
        uint32_t image = readings[first].image;
        for (end = first; end < catalog->resident_readings.count && readings[end].image == image;)
            end++;
        if (!selection_takes_image(recording->selection, catalog, image))
            continue;
        struct trace traces[RESIDENT_PARTS];
        for (size_t i = 0; i < RESIDENT_PARTS; i++)
            traces[i] = trace_of(by_image && i == RESIDENT_TOTAL ? &by_image[image] : &parts[i],
                                 recording, image);
        trace_resident(traces, recording, readings + first, end - first);
        for (size_t i = 0; i < RESIDENT_PARTS; i++)
            end_image(&traces[i], recording, image);
        has_reading = true;
    }
    return has_reading;
}

struct curve *resident_by_image(struct recording *recording)
{
    struct curve *totals = mem_alloc(recording->catalog.images.count, sizeof *totals);
    struct curve parts[RESIDENT_PARTS] = {0};
    trace_images(recording, parts, totals);
    for (size_t i = 0; i < RESIDENT_PARTS; i++)
        array_free(&parts[i].steps);
    return totals;
}

static void outline_resident(struct memory_use *use, struct recording *recording)
{
    struct curve parts[RESIDENT_PARTS] = {0};
    struct curve_outline *outlines[RESIDENT_PARTS] = {&use->resident, &use->anonymous,
                                                      &use->ceiling};
    use->has_resident = trace_images(recording, parts, NULL);
    for (size_t i = 0; i < RESIDENT_PARTS; i++) {
        *outlines[i] =
            curve_outline((struct curve *[]){&parts[i]}, 1, use->from_date, use->to_date);
        array_free(&parts[i].steps);
    }
}

static void find_dates(struct memory_use *use, const struct recording *recording)
{
    use->from_date = UINT64_MAX;
    for (size_t i = 0; i < recording->catalog.runs.count; i++) {
        const struct run *run = &recording->catalog.runs.items[i];
        struct time_range range = time_range_of(recording->selection, run);
        uint64_t from = larger(run->begin_ns, range.from_ns),
                 to = smaller(run->end_ns, range.to_ns);
        if (from > to)
            continue;
        use->from_date = smaller(use->from_date, run->start_realtime_ns + from);
        use->to_date = larger(use->to_date, run->start_realtime_ns + to);
    }
    use->to_date = larger(use->to_date, use->from_date);
}

static uint64_t time_of_date(const struct catalog *catalog, uint64_t date)
{
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < catalog->runs.count; i++)
        if (date >= catalog->runs.items[i].start_realtime_ns)
            least = smaller(least, date - catalog->runs.items[i].start_realtime_ns);
    return date == UINT64_MAX || least == UINT64_MAX ? 0 : least;
}

struct memory_use memory_use_of(struct recording *recording)
{
    struct memory_use use = {.has_mappings = recording_has_event(recording, PROFILE_MAPPED)};
    find_dates(&use, recording);
    struct curve ends = ends_of_heaps(recording), mapped = mapped_curve(recording);
    struct curve *curves[] = {&recording->memory.heap, &ends, &mapped};
    use.heap = curve_outline(curves, 2, use.from_date, use.to_date);
    use.mapped = curve_outline(curves + 2, 1, use.from_date, use.to_date);
    use.explained = curve_outline(curves, 3, use.from_date, use.to_date);
    use.heap_peak_ns = time_of_date(&recording->catalog, use.heap.peak_date);
    outline_resident(&use, recording);
    array_free(&ends.steps);
    array_free(&mapped.steps);
    return use;
}
