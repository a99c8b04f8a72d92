// Gzipped perftools.profiles.Profile messages. Each row is a sample, with its context as labels.
#include "export/pprof.h"

#include "base/intern.h"
#include "export/deflate.h"
#include "export/protobuf.h"

#include <math.h>

// The field numbers of profile.proto.
// clang-format off
enum {
    TOP_SAMPLE_TYPE = 1, TOP_SAMPLE, TOP_MAPPING, TOP_LOCATION, TOP_FUNCTION, TOP_STRING,
    TOP_TIME = 9, TOP_DURATION, TOP_PERIOD_TYPE, TOP_PERIOD, TOP_COMMENT, TOP_DEFAULT_TYPE,
    TYPE_NAME = 1, TYPE_UNIT,
    SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL,
    LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER,
    MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_FILE = 5, MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES,
    LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE,
    LINE_FUNCTION = 1, LINE_NUMBER,
    FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_LINE,
};
// clang-format on

enum {
    PART_MAX_SAMPLES = 16000,
    // Pyroscope's rate limiter never lets more than 2 MiB through at once, counted uncompressed.
    // A part of half that does not have to find it idle.
    PART_MAX_BYTES = 1 << 20,
};

// Strings, mappings, locations and functions go out when first needed, since the fields of a
// message may come in any order. Their ids count from 1.
struct pprof {
    const struct profile *profile;
    const struct pprof_series *series; // NULL unless it is a part
    struct dimension_list labels;
    struct buffer message;
    struct buffer sample, entry, inner, text; // for the messages nested in it
    struct interner strings, mappings, locations, functions;
    double objects; // so far
};

static uint32_t string_id(struct pprof *p, const char *text)
{
    size_t known = p->strings.keys.count;
    uint32_t id = intern_text(&p->strings, text);
    if (id == known) {
        text_append_safe(&p->text, text);
        protobuf_move(&p->message, TOP_STRING, &p->text);
    }
    return id;
}

// True if the index is new.
static bool assign_id(struct interner *ids, uint32_t index, uint32_t *ret)
{
    size_t known = ids->keys.count;
    *ret = intern(ids, &index, sizeof index) + 1;
    return *ret > known;
}

static uint32_t mapping_id(struct pprof *p, uint32_t index)
{
    uint32_t id = 0;
    if (index == 0 || !assign_id(&p->mappings, index, &id))
        return id;
    const struct profile_module *module = &p->profile->modules.items[index];
    struct buffer *out = &p->inner;
    protobuf_number(out, MAPPING_ID, id);
    protobuf_number(out, MAPPING_START, module->start);
    protobuf_number(out, MAPPING_LIMIT, module->end);
    protobuf_number(out, MAPPING_FILE, string_id(p, module->path));
    protobuf_number(out, MAPPING_BUILD_ID, string_id(p, module->build_id));
    protobuf_number(out, MAPPING_HAS_FUNCTIONS, true);
    for (unsigned field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
        protobuf_number(out, field, module->status == MODULE_STATUS_DEBUG_INFO);
    protobuf_move(&p->message, TOP_MAPPING, out);
    return id;
}

static uint32_t function_id(struct pprof *p, const struct profile_frame *frame)
{
    // pprof takes a line's file from its function, so a function is written once for each file.
    const struct profile_function *function = &p->profile->functions.items[frame->function];
    uint32_t file = string_id(p, *frame->file ? frame->file : function->file);
    uint32_t key[] = {frame->function, file};
    size_t known = p->functions.keys.count;
    uint32_t id = intern(&p->functions, key, sizeof key) + 1;
    if (id <= known)
        return id;
    uint32_t name = string_id(p, function->label);
    uint32_t system_name = string_id(p, function->linkage_name);
    struct buffer *out = &p->inner;
    protobuf_number(out, FUNCTION_ID, id);
    protobuf_number(out, FUNCTION_NAME, name);
    // Given the same name twice, pprof would shorten it by its own rules.
    protobuf_number(out, FUNCTION_SYSTEM_NAME, system_name == name ? 0 : system_name);
    protobuf_number(out, FUNCTION_FILE, file);
    protobuf_number(out, FUNCTION_LINE, file == string_id(p, function->file) ? function->line : 0);
    protobuf_move(&p->message, TOP_FUNCTION, out);
    return id;
}

static uint32_t location_id(struct pprof *p, uint32_t index)
{
    uint32_t id;
    if (!assign_id(&p->locations, index, &id))
        return id;
    const struct profile_location *location = &p->profile->locations.items[index];
    uint64_t bias = p->profile->modules.items[location->module].bias;
    protobuf_number(&p->entry, LOCATION_ID, id);
    protobuf_number(&p->entry, LOCATION_MAPPING, mapping_id(p, location->module));
    protobuf_number(&p->entry, LOCATION_ADDRESS, location->module ? location->address + bias : 0);
    for (uint32_t i = 0; i < location->frame_count; i++) {
        uint32_t function = function_id(p, &location->frames[i]);
        protobuf_number(&p->inner, LINE_FUNCTION, function);
        protobuf_number(&p->inner, LINE_NUMBER, location->frames[i].line);
        protobuf_move(&p->entry, LOCATION_LINE, &p->inner);
    }
    protobuf_move(&p->message, TOP_LOCATION, &p->entry);
    return id;
}

static void add_label(struct pprof *p, const char *key, unsigned field, uint64_t value)
{
    if (!value)
        return;
    protobuf_number(&p->inner, LABEL_KEY, string_id(p, key));
    protobuf_number(&p->inner, field, value);
    protobuf_move(&p->sample, SAMPLE_LABEL, &p->inner);
}

static void add_labels(struct pprof *p, const struct profile_row *row)
{
    const struct profile *profile = p->profile;
    const struct profile_thread *thread = &profile->threads.items[row->thread];
    const struct profile_process *process = &profile->processes.items[thread->process];
    for (size_t i = 0; i < p->labels.count; i++) {
        struct pprof_label label = pprof_label_of(p->labels.items[i], profile,
                                                  (size_t)(row - profile->rows.items), p->series);
        add_label(p, label.key, LABEL_TEXT, string_id(p, label.text));
    }
    add_label(p, "pid", LABEL_NUMBER, process->pid);
    add_label(p, "tid", LABEL_NUMBER, thread->tid);
    if (row->amount.objects > 0)
        add_label(p, "bytes", LABEL_NUMBER,
                  (uint64_t)llround((double)row->amount.weight / row->amount.objects));
}

static void add_sample(struct pprof *p, const struct profile_row *row)
{
    const struct profile_stack *stacks = p->profile->stacks.items;
    struct buffer numbers = {0};
    for (uint32_t stack = row->stack; stack; stack = stacks[stack].caller)
        varint_append(&numbers, location_id(p, stacks[stack].location));
    protobuf_move(&p->sample, SAMPLE_LOCATIONS, &numbers);

    uint64_t objects_before = (uint64_t)llround(p->objects);
    p->objects += row->amount.objects;
    uint64_t objects = (uint64_t)llround(p->objects) - objects_before;
    bool is_heap = profile_event_is_bytes(p->profile->event);
    varint_append(&numbers, is_heap ? objects : row->amount.samples);
    varint_append(&numbers, row->amount.weight);
    protobuf_move(&p->sample, SAMPLE_VALUES, &numbers);
    buffer_free(&numbers);

    add_labels(p, row);
    protobuf_move(&p->message, TOP_SAMPLE, &p->sample);
}

static void add_type(struct pprof *p, unsigned field, const char *name, const char *unit)
{
    protobuf_number(&p->inner, TYPE_NAME, string_id(p, name));
    protobuf_number(&p->inner, TYPE_UNIT, string_id(p, unit));
    protobuf_move(&p->message, field, &p->inner);
}

static void add_description(struct pprof *p, const struct export_request *request, size_t first_row)
{
    const struct profile *profile = p->profile;
    const struct pprof_types *names = &profile_events[profile->event].pprof;
    string_id(p, "");
    add_type(p, TOP_SAMPLE_TYPE, names->count, "count");
    add_type(p, TOP_SAMPLE_TYPE, names->weight, profile_event_unit(profile->event));
    add_type(p, TOP_PERIOD_TYPE, names->period, names->period_unit);
    protobuf_number(&p->message, TOP_PERIOD, profile->period ? profile->period : 1);
    protobuf_number(&p->message, TOP_DEFAULT_TYPE, string_id(p, names->weight));
    // Parts lie some nanoseconds apart, so that no server can take one for a repeat of another.
    protobuf_number(&p->message, TOP_TIME,
                    profile->start_realtime_ns + profile->begin_ns + first_row);
    protobuf_number(&p->message, TOP_DURATION, profile->end_ns - profile->begin_ns);
    if (request->with_command_line)
        protobuf_number(&p->message, TOP_COMMENT, string_id(p, profile->command_line));
    for (size_t i = 0; i < profile->health->warnings.count; i++)
        protobuf_number(&p->message, TOP_COMMENT, string_id(p, profile->health->warnings.items[i]));

    // The first mapping is taken for the program.
    for (uint32_t i = 0; i < profile->modules.count && !p->mappings.keys.count; i++)
        if (profile->modules.items[i].is_main)
            mapping_id(p, i);
}

static void pprof_free(struct pprof *p)
{
    buffer_free(&p->message);
    buffer_free(&p->sample);
    buffer_free(&p->entry);
    buffer_free(&p->inner);
    buffer_free(&p->text);
    interner_free(&p->strings);
    interner_free(&p->mappings);
    interner_free(&p->locations);
    interner_free(&p->functions);
}

// Whatever a sample adds to the message follows what was there, so one too many can be cut off.
static size_t write_rows(const struct export_request *request, size_t first_row,
                         const struct pprof_series *series, FILE *out)
{
    struct pprof p = {.profile = request->profiles[0], .series = series};
    p.labels = dimensions_of_samples(p.profile->event);
    add_description(&p, request, first_row);
    size_t row = first_row;
    for (; row < p.profile->rows.count && !(series && row - first_row == PART_MAX_SAMPLES); row++) {
        size_t size_before = p.message.size;
        add_sample(&p, &p.profile->rows.items[row]);
        if (series && p.message.size > PART_MAX_BYTES && row > first_row) {
            p.message.size = size_before;
            break;
        }
    }
    struct buffer compressed = {0};
    deflate_append(&compressed, &p.message, DEFLATE_GZIP);
    fwrite(compressed.data, 1, compressed.size, out);
    buffer_free(&compressed);
    pprof_free(&p);
    return row;
}

void pprof_write(const struct export_request *request, FILE *out)
{
    write_rows(request, 0, NULL, out);
}

size_t pprof_write_part(const struct export_request *request, const struct pprof_series *series,
                        size_t first_row, FILE *out)
{
    return write_rows(request, first_row, series, out);
}
