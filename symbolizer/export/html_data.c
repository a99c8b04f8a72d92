#include "export/html_data.h"

#include "export/base64.h"
#include "export/deflate.h"
#include "export/protobuf.h"

struct event_writer {
    const struct profile *profile;
    struct json *json;
    struct call_tree tree;
    uint32_t *node_of_row, *context_of_row;
    struct buffer columns;
};

// The page shows names as the terminal does.
static void write_name(struct json *json, const char *key, const char *name)
{
    struct buffer safe = {0};
    text_append_safe(&safe, name);
    json_string(json, key, buffer_text(&safe));
    buffer_free(&safe);
}

static void write_texts(struct json *json, const char *key, const struct text_list *texts)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < texts->count; i++)
        write_name(json, NULL, texts->items[i]);
    json_end_array(json);
}

static void write_health(struct json *json, const struct health *health)
{
    json_begin_object(json, "health");
    write_texts(json, "summary", &health->summary);
    write_texts(json, "warnings", &health->warnings);
    write_texts(json, "notes", &health->notes);
    json_end_object(json);
}

static void write_code(struct event_writer *w)
{
    const struct profile *profile = w->profile;
    struct source_frames *frames = &w->tree.source_frames;
    struct json *json = w->json;
    json_begin_array(json, "functions");
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        json_begin_array(json, NULL);
        write_name(json, NULL, function->label);
        json_uint(json, NULL, function->module);
        json_uint(json, NULL, intern_text(&frames->files, function->file));
        json_uint(json, NULL, function->line);
        json_end_array(json);
    }
    json_end_array(json);

    json_begin_array(json, "frames");
    for (uint32_t i = 0; i < source_frames_count(frames); i++) {
        const struct source_frame *frame = source_frames_get(frames, i);
        json_begin_array(json, NULL);
        json_uint(json, NULL, frame->function);
        json_uint(json, NULL, frame->file);
        json_uint(json, NULL, frame->line);
        json_uint(json, NULL, frame->is_inlined);
        json_end_array(json);
    }
    json_end_array(json);

    json_begin_array(json, "modules");
    for (size_t i = 0; i < profile->modules.count; i++)
        write_name(json, NULL, profile->modules.items[i].name);
    json_end_array(json);

    json_begin_array(json, "files");
    for (uint32_t i = 0; i < frames->files.keys.count; i++)
        write_name(json, NULL, interner_text(&frames->files, i));
    json_end_array(json);
}

static void write_dimensions(struct json *json, const struct dimension_list *list)
{
    json_begin_array(json, "dimensions");
    for (size_t i = 0; i < list->count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "name", list->items[i]->name);
        json_string(json, "title", list->items[i]->title);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_contexts(struct event_writer *w)
{
    const struct profile *profile = w->profile;
    struct dimension_list list = dimensions_of_samples(profile->event);
    write_dimensions(w->json, &list);
    struct interner contexts = {0};
    json_begin_array(w->json, "contexts");
    for (size_t row = 0; row < profile->rows.count; row++) {
        uint32_t ids[MAX_DIMENSIONS];
        for (size_t i = 0; i < list.count; i++)
            ids[i] = dimension_of_row(list.items[i], profile, &profile->rows.items[row]);
        size_t known = contexts.keys.count;
        w->context_of_row[row] = intern(&contexts, ids, list.count * sizeof *ids);
        if (w->context_of_row[row] < known)
            continue;
        json_begin_object(w->json, NULL);
        for (size_t i = 0; i < list.count; i++)
            write_name(w->json, list.items[i]->name, list.items[i]->text(profile, ids[i]));
        json_end_object(w->json);
    }
    json_end_array(w->json);
    interner_free(&contexts);
}

// Two columns: how far back each node's parent is, and its frame. Returns the number of nodes.
static uint32_t add_tree_columns(struct event_writer *w)
{
    for (uint32_t stack = 1; stack < w->profile->stacks.count; stack++)
        call_tree_add_stack(&w->tree, 0, stack, 0);
    for (size_t i = 0; i < w->profile->rows.count; i++)
        w->node_of_row[i] = call_tree_add_stack(&w->tree, 0, w->profile->rows.items[i].stack, 0);
    const struct stack_tree *paths = &w->tree.paths;
    uint32_t count = (uint32_t)paths->nodes.count;
    for (uint32_t node = 0; node < count; node++)
        varint_append(&w->columns, node - paths->nodes.items[node].caller);
    for (uint32_t node = 0; node < count; node++)
        varint_append(&w->columns, call_tree_subject(&w->tree, node)->key);
    return count;
}

static void append_difference(struct buffer *out, uint64_t value, uint64_t before)
{
    varint_append(out, value >= before ? 2 * (value - before) : 2 * (before - value) - 1);
}

// Like values stand together, because they compress better.
static void add_sample_columns(struct event_writer *w)
{
    const struct timed_sample *samples = w->profile->samples.items;
    size_t count = w->profile->samples.count;
    struct buffer *out = &w->columns;
    for (size_t i = 0; i < count; i++)
        append_difference(out, samples[i].time_ns / NS_PER_US,
                          i ? samples[i - 1].time_ns / NS_PER_US : 0);
    for (size_t i = 0; i < count; i++)
        append_difference(out, samples[i].weight, i ? samples[i - 1].weight : 0);
    for (size_t i = 0; i < count; i++)
        varint_append(out, w->node_of_row[samples[i].row]);
    for (size_t i = 0; i < count; i++)
        varint_append(out, w->context_of_row[samples[i].row]);
}

static void write_columns(struct event_writer *w)
{
    json_uint(w->json, "nodeCount", add_tree_columns(w));
    json_uint(w->json, "sampleCount", w->profile->samples.count);
    add_sample_columns(w);
    struct buffer compressed = {0}, text = {0};
    deflate_append(&compressed, &w->columns, DEFLATE_ZLIB);
    base64_append(&text, &compressed);
    json_string(w->json, "columns", text.data);
    buffer_free(&text);
    buffer_free(&compressed);
}

static void write_event(struct json *json, const struct profile *profile)
{
    struct event_writer w = {
        .profile = profile,
        .json = json,
        .node_of_row = mem_alloc(profile->rows.count, sizeof *w.node_of_row),
        .context_of_row = mem_alloc(profile->rows.count, sizeof *w.context_of_row),
    };
    call_tree_init(&w.tree, profile,
                   (struct call_tree_options){.key = CALL_KEY_LINE, .has_only_paths = true});
    json_begin_object(json, NULL);
    json_string(json, "name", profile_event_name(profile->event));
    json_string(json, "unit", profile_event_unit(profile->event));
    json_string(json, "title", profile_events[profile->event].title);
    json_bool(json, "spans", profile_event_source(profile->event)->weight == WEIGHT_SPAN);
    write_health(json, profile->health);
    write_code(&w);
    write_contexts(&w);
    write_columns(&w);
    json_end_object(json);
    buffer_free(&w.columns);
    free(w.context_of_row);
    free(w.node_of_row);
    call_tree_free(&w.tree);
}

static void write_marks(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "marks");
    for (size_t i = 0; i < profile->marks.count; i++) {
        const struct profile_mark *mark = &profile->marks.items[i];
        const struct profile_thread *thread = &profile->threads.items[mark->thread];
        json_begin_object(json, NULL);
        json_uint(json, "time", mark->time_ns / NS_PER_US);
        write_name(json, "name", profile->names.items[mark->name]);
        write_name(json, "process", profile->processes.items[thread->process].label);
        write_name(json, "thread", thread->label);
        json_end_object(json);
    }
    json_end_array(json);
}

void html_data_write(const struct export_request *request, FILE *out)
{
    const struct profile *first = request->profiles[0];
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    write_name(&json, "title", export_title(request));
    json_uint(&json, "started", first->start_realtime_ns / NS_PER_MS);
    json_uint(&json, "from", first->begin_ns / NS_PER_US);
    json_uint(&json, "to", first->end_ns / NS_PER_US);
    json_begin_array(&json, "statesOffCpu");
    for (unsigned state = 0; state < STATE_COUNT; state++)
        if (sample_state_is_off_cpu(state))
            json_string(&json, NULL, sample_state_name(state));
    json_end_array(&json);
    write_marks(&json, first);
    json_begin_array(&json, "events");
    for (size_t i = 0; i < request->profile_count; i++)
        write_event(&json, request->profiles[i]);
    json_end_array(&json);
    json_end_object(&json);
}
