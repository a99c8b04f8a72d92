#include "inspect/samples.h"

#include "base/json.h"
#include "profile/child_waits.h"
#include "profile/filter.h"
#include "profile/memory_use.h"
#include "profile/snapshots.h"
#include "recording/details.h"
#include "recording/locks.h"

struct sample_writer {
    struct recording *recording;
    struct catalog *catalog;
    bool with_frees;
    struct filter filter;
    struct child_waits child_waits;
    struct json json;
    struct live_heap snapshot; // for such an event

    // Of the sample at hand.
    const struct reading *reading;
    struct shown_stack stack;
};

static void write_address(struct sample_writer *w, const char *key, frame_t frame)
{
    json_hex(&w->json, key, catalog_run_time_address(w->catalog, w->reading->image, frame));
}

static void write_name(struct sample_writer *w, const char *key, uint32_t name)
{
    json_string(&w->json, key, name ? interner_text(&w->catalog->names, name) : NULL);
}

// The inserted caller is one of the sample's own words, which knows the module's load address.
static frame_t inserted_frame(struct sample_writer *w, const struct sample *sample)
{
    const struct site inserted = w->catalog->sites.items[w->stack.inserted];
    const frame_t words[] = {sample->tos, sample->stack_buffer[0], sample->stack_buffer[1],
                             sample->lr, sample->pc_marker};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        uint32_t site = words[i] ? catalog_site(w->catalog, w->reading->image, words[i]) : 0;
        if (w->catalog->sites.items[site].module == inserted.module)
            return frame_make(FRAME_RETURN, frame_module(words[i]), frame_address(inserted.frame));
    }
    return inserted.frame;
}

static void write_stack(struct sample_writer *w, const struct sample *sample)
{
    uint32_t count = w->stack.inserted != 0;
    json_begin_array(&w->json, "stack");
    for (uint32_t i = 0; i < sample->frames_count; i++) {
        if (frame_kind(sample->stack[i]) == FRAME_MARKER && !frame_is_generated(sample->stack[i]))
            continue;
        write_address(w, NULL, sample->stack[i]);
        if (i == 0 && w->stack.inserted)
            write_address(w, NULL, inserted_frame(w, sample));
        count++;
    }
    json_end_array(&w->json);
    json_uint(&w->json, "frames_count", count);
}

static void write_registers(struct sample_writer *w, const struct sample *sample)
{
    bool has_callback = sample->flags & SAMPLE_HAS_EXTERNAL_CALLBACK;
    write_address(w, "pc", sample_pc(sample));
    json_bool(&w->json, "has_external_callback", has_callback);
    write_address(w, has_callback ? "external_callback_entry" : "tos", sample->tos);
    json_null(&w->json, has_callback ? "tos" : "external_callback_entry");
    json_begin_array(&w->json, "stack_buffer");
    write_address(w, NULL, sample->stack_buffer[0]);
    write_address(w, NULL, sample->stack_buffer[1]);
    json_end_array(&w->json);
    write_address(w, "pc_marker", sample->pc_marker);
    write_address(w, "lr", sample->lr);
}

static void write_metadata(struct sample_writer *w, const struct sample *sample)
{
    const struct sample_event_type *type = &sample_events[sample->event];
    if (event_metadata_is_frame(sample->event))
        write_address(w, "metadata", sample->metadata);
    else
        json_uint(&w->json, "metadata", sample->metadata);
    for (const struct detail_type *detail = type->details;
         detail < type->details + MAX_DETAILS && detail->name; detail++) {
        uint32_t value = detail_of(w->catalog, w->reading->image, sample, detail);
        if (detail->kind == DETAIL_LOCK) {
            char *name = lock_name(w->catalog, w->reading->image, value);
            json_string(&w->json, detail->name, name);
            free(name);
        } else {
            write_name(w, detail->name, value);
        }
    }
    if (sample->event == EVENT_LOCK || sample->event == EVENT_STALL)
        json_uint(&w->json, "waited_ns", sample->waited_ns);
    if (sample->event == EVENT_STALL)
        json_uint(&w->json, "stall", sample->stall);
    if (type->weight == WEIGHT_BYTES)
        json_uint(&w->json, "allocation_size", sample->allocation_size);
    if (type->weight == WEIGHT_BYTES || sample->event == EVENT_FREE)
        json_uint(&w->json, "allocation_id", sample->allocation_id);
}

static void write_bits(struct sample_writer *w, const struct sample *sample)
{
    static const struct {
        const char *name;
        unsigned flag;
    } bits[] = {
        {"update_stats", SAMPLE_UPDATE_STATS},
        {"truncated_trace", SAMPLE_TRUNCATED_TRACE},
        {"broken_trace", SAMPLE_BROKEN_TRACE},
        {"may_lack_callers", SAMPLE_MAY_LACK_CALLERS},
        {"leaf_frame_is_known", SAMPLE_LEAF_FRAME_IS_KNOWN},
        {"exit_frame", SAMPLE_EXIT_FRAME},
        {"missing_frame_inserted", SAMPLE_MISSING_FRAME_INSERTED},
        {"processed", SAMPLE_PROCESSED},
        {"ignore", SAMPLE_IGNORE},
        {"allocation", SAMPLE_ALLOCATION},
        {"first_in_thread", SAMPLE_FIRST_IN_THREAD},
    };
    unsigned flags =
        sample->flags | SAMPLE_PROCESSED | (w->stack.inserted ? SAMPLE_MISSING_FRAME_INSERTED : 0);
    for (size_t i = 0; i < COUNT_OF(bits); i++)
        json_bool(&w->json, bits[i].name, flags & bits[i].flag);
}

static void write_site(struct sample_writer *w, uint32_t index)
{
    struct json *json = &w->json;
    const struct site *site = &w->catalog->sites.items[index];
    if (!site->module) {
        json_begin_object(json, NULL);
        json_string(json, "function", marker_name(site->frame));
        json_end_object(json);
        return;
    }
    struct symbol_chain chain = catalog_resolve(w->catalog, index);
    for (uint32_t i = 0; i < chain.count; i++) {
        const struct symbol_frame *frame = &chain.frames[i];
        json_begin_object(json, NULL);
        json_string(json, "function",
                    w->recording->selection->full_names ? frame->function->name
                                                        : frame->function->short_name);
        json_string(json, "module", site->module->name);
        json_hex(json, "address", frame_address(site->frame));
        json_string(json, "file", *frame->file ? frame->file : NULL);
        json_uint(json, "line", frame->line);
        json_bool(json, "inlined", i + 1 < chain.count);
        json_end_object(json);
    }
}

static void write_sample(struct sample_writer *w, const struct sample *sample)
{
    struct json *json = &w->json;
    json_begin_object(json, NULL);
    json_uint(json, "timestamp", sample->timestamp);
    json_uint(json, "pid", w->reading->process->pid);
    json_uint(json, "tid", sample->tid);
    json_string(json, "thread", w->catalog->threads.items[w->reading->thread].name);
    json_string(json, "event", sample_events[sample->event].name);
    json_uint(json, "weight", sample->weight);
    if (sample->event == EVENT_CPU)
        json_uint(json, "profile_weight",
                  sample_is_profiled(sample) ? w->reading->weighing.weight : 0);
    json_string(json, "state", sample_state_name(sample->state));
    write_name(w, "vm_tag", catalog_name(w->catalog, w->reading->image, sample->vm_tag));
    write_name(w, "user_tag", catalog_name(w->catalog, w->reading->image, sample->user_tag));
    write_metadata(w, sample);
    write_bits(w, sample);
    write_registers(w, sample);
    write_stack(w, sample);
    json_begin_array(json, "frames");
    for (size_t i = 0; i < w->stack.shown.count &&
                       (sample->frames_count || !is_bookkeeping(sample->event, sample->weight));
         i++)
        write_site(w, w->stack.shown.items[i]);
    json_end_array(json);
    json_end_object(json);
}

static bool has_selected_event(const struct sample_writer *w, const struct sample *sample)
{
    enum profile_event wanted = w->recording->selection->event;
    if (is_bookkeeping(sample->event, sample->weight))
        return w->with_frees &&
               (wanted == PROFILE_DEFAULT ||
                wanted == (sample->event == EVENT_STALL ? PROFILE_LOCK : PROFILE_ALLOC));
    if (wanted == PROFILE_DEFAULT)
        return sample->event < EVENT_COUNT;
    return sample->event == profile_events[wanted].source &&
           (!profile_events[wanted].is_snapshot ||
            live_heap_find(&w->snapshot, w->reading->image, sample->allocation_id));
}

static bool has_selected_detail(struct sample_writer *w, const struct sample *sample)
{
    const struct selection *selection = w->recording->selection;
    const struct detail_type *detail = &sample_events[sample->event].details[0];
    if (!selection->locks.count && !selection->classes.count)
        return true;
    if (detail->kind != (selection->locks.count ? DETAIL_LOCK : DETAIL_CLASS))
        return false;
    uint32_t value = detail_of(w->catalog, w->reading->image, sample, detail);
    char *name = detail->kind == DETAIL_LOCK ? lock_name(w->catalog, w->reading->image, value)
                                             : mem_strdup(interner_text(&w->catalog->names, value));
    bool is_selected = selection_takes_detail(selection, detail->kind, name);
    free(name);
    return is_selected;
}

static bool has_selected_traits(struct sample_writer *w, const struct sample *sample)
{
    const struct reading *reading = w->reading;
    struct timed_sample span = {.time_ns = reading->time_ns, .weight = sample->weight};
    // What is there at the peak may be older than the range.
    return (w->recording->selection->event == PROFILE_PEAK ||
            time_range_clip(recording_range(w->recording, reading->run), sample->event, &span)) &&
           has_selected_detail(w, sample) &&
           filter_accepts_traits(&w->filter, reading->thread,
                                 catalog_name(w->catalog, reading->image, sample->user_tag),
                                 catalog_name(w->catalog, reading->image, sample->vm_tag),
                                 sample->state);
}

static void prepare_stack(struct sample_writer *w, struct site_stack recorded)
{
    w->stack.recorded.count = 0;
    for (uint32_t i = 0; i < recorded.count; i++)
        array_push(&w->stack.recorded, recorded.sites[i]);
    struct evidence evidence;
    bool has_evidence = evidence_of(w->catalog, w->reading, &evidence);
    stack_show(w->catalog, &w->stack, has_evidence ? &evidence : NULL, w->reading->sample->flags,
               w->recording->selection, w->reading->thread);
}

void samples_write_json(struct recording *recording, bool with_frees, FILE *out)
{
    struct sample_writer w = {.recording = recording,
                              .catalog = &recording->catalog,
                              .with_frees = with_frees,
                              .json = {.out = out}};
    enum profile_event event = recording->selection->event;
    struct profile *unfocused = profile_of_labels(recording, event, recording->selection);
    filter_init(&w.filter, recording->selection, w.catalog, unfocused);
    profile_destroy(unfocused);
    child_waits_init(&w.child_waits, w.catalog);
    if (profile_events[event].is_snapshot)
        w.snapshot = snapshot_take(recording, event, memory_use_of(recording).heap.peak_date);
    struct reader *reader = reader_replay(recording->reader, &recording->scales);
    reader->shows_progress = false;
    while (!ferror(out) && (w.reading = reader_next(reader))) {
        const struct sample *sample = w.reading->sample;
        if (!has_selected_event(&w, sample) || !has_selected_traits(&w, sample))
            continue;
        prepare_stack(&w, reader_stack(reader));
        bool is_omitted =
            recording->selection->omits_child_waits && sample->event == EVENT_WALL &&
            child_waits_has(&w.child_waits, w.reading->image, sample->state, &w.stack.shown);
        if (!is_omitted && filter_accepts_stack(&w.filter, &w.stack.shown))
            write_sample(&w, sample);
    }
    reader_destroy(reader);
    filter_free(&w.filter);
    live_heap_free(&w.snapshot);
    shown_stack_free(&w.stack);
    child_waits_free(&w.child_waits);
}
