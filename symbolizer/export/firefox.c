// The Firefox Profiler's processed format, which Perfetto reads too. Version 55 is the last in
// which each thread has all its own tables, and the viewer upgrades it.
#include "export/export.h"
#include "export/firefox_tables.h"
#include "recording/catalog.h"

#include <inttypes.h>

enum {
    PROCESSED_VERSION = 55,
    GECKO_VERSION = 24,
    PIECES_OF_RUN = 500,
    PHASE_INSTANT = 0,
};

struct thread_part {
    struct sample_list samples;
    ARRAY(const struct profile_mark *) marks;
};

static double milliseconds(uint64_t ns)
{
    return (double)ns / NS_PER_MS;
}

static void write_categories(struct json *json)
{
    static const char *const categories[][2] = {[CATEGORY_OTHER] = {"Other", "grey"},
                                                [CATEGORY_MINE] = {"Your code", "yellow"},
                                                [CATEGORY_LIBRARY] = {"Libraries", "blue"}};
    json_begin_array(json, "categories");
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        json_begin_object(json, NULL);
        json_string(json, "name", categories[i][0]);
        json_string(json, "color", categories[i][1]);
        json_begin_array(json, "subcategories");
        json_string(json, NULL, "Other");
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_meta(const struct export_request *request, struct json *json)
{
    const struct profile *profile = request->profiles[0];
    bool has_rate = profile->period && !profile_event_is_bytes(profile->event);
    json_begin_object(json, "meta");
    json_uint(json, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_uint(json, "version", GECKO_VERSION);
    json_double(json, "interval", has_rate ? milliseconds(profile->period) : 1);
    json_double(json, "startTime", milliseconds(profile->start_realtime_ns));
    json_uint(json, "processType", 0);
    json_string(json, "product", export_title(request));
    json_uint(json, "stackwalk", 1);
    // Else the viewer would ask a server for names.
    json_bool(json, "symbolicated", true);
    json_bool(json, "symbolicationNotSupported", true);
    json_bool(json, "usesOnlyOneStackType", true);
    json_bool(json, "sourceCodeIsNotOnSearchfox", true);
    json_begin_array(json, "markerSchema");
    json_end_array(json);
    write_categories(json);
    json_end_object(json);
}

static void write_libraries(const struct profile *profile, struct json *json)
{
    json_begin_array(json, "libs");
    for (size_t i = 0; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        json_begin_object(json, NULL);
        json_string(json, "name", module->name);
        json_string(json, "debugName", module->name);
        json_string(json, "path", module->path);
        json_string(json, "debugPath", module->path);
        json_string(json, "codeId", module->build_id);
        json_string(json, "breakpadId", "");
        json_string(json, "arch", "");
        json_end_object(json);
    }
    json_end_array(json);
}

static int compare_times(const void *left, const void *right)
{
    const struct timed_sample *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->row, b->row);
}

// A sample there is an instant. So a long wait becomes pieces, and a range finds its share of them.
static void add_pieces(const struct profile *profile, struct timed_sample sample,
                       struct sample_list *pieces)
{
    uint64_t longest =
        larger(sample.weight / PIECES_OF_RUN + 1,
               larger(profile->period, (profile->end_ns - profile->begin_ns) / PIECES_OF_RUN));
    while (profile_event_source(profile->event)->weight == WEIGHT_SPAN &&
           sample.weight >= 2 * longest) {
        sample.weight -= longest;
        array_push(pieces, ((struct timed_sample){excess(sample.time_ns, sample.weight), longest,
                                                  .row = sample.row}));
    }
    if (sample.weight)
        array_push(pieces, sample);
}

static void write_samples(struct firefox_tables *tables, const struct sample_list *samples,
                          struct json *json)
{
    bool is_bytes = profile_event_is_bytes(tables->profile->event);
    json_begin_object(json, "samples");
    json_uint(json, "length", samples->count);
    json_string(json, "weightType", is_bytes ? "bytes" : "tracing-ms");
    json_begin_array(json, "stack");
    for (size_t i = 0; i < samples->count; i++)
        json_uint(json, NULL,
                  firefox_stack(tables, tables->profile->rows.items[samples->items[i].row].stack));
    json_end_array(json);
    json_begin_array(json, "time");
    for (size_t i = 0; i < samples->count; i++)
        json_double(json, NULL, milliseconds(samples->items[i].time_ns));
    json_end_array(json);
    json_begin_array(json, "weight");
    for (size_t i = 0; i < samples->count; i++)
        json_double(json, NULL,
                    is_bytes ? (double)samples->items[i].weight
                             : milliseconds(samples->items[i].weight));
    json_end_array(json);
    json_end_object(json);
}

static void write_marks(struct firefox_tables *tables, const struct thread_part *part,
                        struct json *json)
{
    size_t count = part->marks.count;
    json_begin_object(json, "markers");
    json_uint(json, "length", count);
    json_begin_array(json, "name");
    for (size_t i = 0; i < count; i++)
        json_uint(json, NULL,
                  intern_text(&tables->strings,
                              tables->profile->names.items[part->marks.items[i]->name]));
    json_end_array(json);
    json_begin_array(json, "startTime");
    for (size_t i = 0; i < count; i++)
        json_double(json, NULL, milliseconds(part->marks.items[i]->time_ns));
    json_end_array(json);
    firefox_write_nulls(json, "endTime", count);
    firefox_write_nulls(json, "data", count);
    firefox_write_filled(json, "phase", count, PHASE_INSTANT);
    firefox_write_filled(json, "category", count, CATEGORY_OTHER);
    json_end_object(json);
}

static void write_identity(const struct export_request *request,
                           const struct profile_thread *thread, struct json *json)
{
    const struct profile_process *process = &request->profiles[0]->processes.items[thread->process];
    char pid[24];
    snprintf(pid, sizeof pid, "%" PRIu64, process->pid);
    json_string(json, "name", thread->name);
    json_string(json, "processName",
                request->with_command_line ? process->command_line : process->name);
    json_bool(json, "isMainThread", thread->tid == process->pid);
    json_string(json, "pid", pid);
    json_uint(json, "tid", thread->tid);
    json_string(json, "processType", "default");
    json_uint(json, "processStartupTime", 0);
    json_null(json, "processShutdownTime");
    json_uint(json, "registerTime", 0);
    json_null(json, "unregisterTime");
    firefox_write_nulls(json, "pausedRanges", 0);
}

// The viewer wants each id once, but a thread that execs keeps its own. It goes by its last name.
static uint32_t *last_of_each_id(const struct profile *profile)
{
    uint32_t *last = mem_alloc(profile->threads.count, sizeof *last);
    struct map by_id = {0};
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < profile->threads.count; i++) {
            const struct profile_thread *thread = &profile->threads.items[i];
            uint64_t *known = map_at(&by_id, thread->tid, thread->process);
            if (!*known || thread->source > profile->threads.items[*known - 1].source)
                *known = i + 1;
            last[i] = (uint32_t)*known - 1;
        }
    map_free(&by_id);
    return last;
}

void firefox_write(const struct export_request *request, FILE *out)
{
    const struct profile *profile = request->profiles[0];
    struct thread_part *parts = mem_alloc(profile->threads.count, sizeof *parts);
    uint32_t *owners = last_of_each_id(profile);
    for (const struct timed_sample *sample = profile->samples.items;
         sample != array_end(&profile->samples); sample++)
        add_pieces(profile, *sample,
                   &parts[owners[profile->rows.items[sample->row].thread]].samples);
    for (const struct profile_mark *mark = profile->marks.items; mark != array_end(&profile->marks);
         mark++)
        array_push(&parts[owners[mark->thread]].marks, mark);

    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    // Perfetto knows the format by this first key.
    write_meta(request, &json);
    write_libraries(profile, &json);
    json_begin_array(&json, "threads");
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        if (owners[i] != i)
            continue;
        struct firefox_tables tables;
        firefox_tables_init(&tables, profile);
        array_sort(&parts[i].samples, compare_times);
        json_begin_object(&json, NULL);
        write_identity(request, &profile->threads.items[i], &json);
        write_samples(&tables, &parts[i].samples, &json);
        write_marks(&tables, &parts[i], &json);
        firefox_tables_write(&tables, &json);
        json_end_object(&json);
        array_free(&parts[i].samples);
        array_free(&parts[i].marks);
    }
    json_end_array(&json);
    json_end_object(&json);
    free(owners);
    free(parts);
}
