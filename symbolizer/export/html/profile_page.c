// The interactive report of a profile.
#include "export/html/page.h"
#include "export/html/writer.h"
#include "views/view.h"

static void write_event(const struct profile *profile, struct json *json)
{
    json_begin_object(json, NULL);
    json_string(json, "name", profile_event_name(profile->event));
    json_string(json, "dataset", profile_event_name(dataset_of(profile->event)));
    json_string(json, "unit", profile_event_unit(profile->event));
    json_string(json, "title", profile_events[profile->event].title);
    json_string(json, "measure", view_measure_name(profile->event));
    json_bool(json, "spans", profile_event_source(profile->event)->weight == WEIGHT_SPAN);
    json_bool(json, "isSnapshot", profile_events[profile->event].is_snapshot);
    json_bool(json, "isExact", profile->period == 1);
    json_uint(json, "total", profile->total.weight);
    json_uint(json, "unfilteredTotal", profile->unfiltered_weight);
    json_begin_object(json, "health");
    page_write_texts(json, "summary", &profile->health->summary);
    page_write_texts(json, "warnings", &profile->health->warnings);
    page_write_texts(json, "notes", &profile->health->notes);
    json_end_object(json);
    json_end_object(json);
}

// Over all events, so that the numbers stay as the reader changes between them.
static void write_census(const struct export_request *request, struct json *json)
{
    struct map threads = {0}, processes = {0};
    for (size_t i = 0; i < request->profile_count; i++) {
        const struct profile *profile = request->profiles[i];
        for (size_t k = 0; k < profile->threads.count; k++) {
            const struct profile_thread *thread = &profile->threads.items[k];
            uint32_t process = profile->processes.items[thread->process].source;
            map_at(&threads, thread->tid, process);
            map_at(&processes, process, 0);
        }
    }
    json_uint(json, "processCount", processes.count);
    json_uint(json, "threadCount", threads.count);
    map_free(&threads);
    map_free(&processes);
}

static void write_heading(const struct export_request *request, struct json *json)
{
    const struct profile *first = request->profiles[0];
    json_string(json, "title", export_title(request));
    json_uint(json, "started", first->start_realtime_ns / NS_PER_MS);
    json_uint(json, "begin", first->begin_ns);
    json_uint(json, "end", first->end_ns);
    json_bool(json, "isPart", selects_a_part(request->recording->selection));
    page_write_texts(json, "files", &request->files);
    page_write_texts(json, "options", &request->selectors);
    write_census(request, json);
    json_begin_array(json, "states");
    for (unsigned state = 0; state < STATE_COUNT; state++) {
        json_begin_object(json, NULL);
        json_string(json, "name", sample_state_name(state));
        json_bool(json, "isOffCpu", sample_state_is_off_cpu(state));
        json_end_object(json);
    }
    json_end_array(json);
}

static bool has_own_code(const struct export_request *request)
{
    for (size_t i = 0; i < request->profile_count; i++)
        for (size_t k = 0; k < request->profiles[i]->functions.count; k++)
            if (request->profiles[i]->functions.items[k].is_mine)
                return true;
    return false;
}

void html_write(const struct export_request *request, FILE *out)
{
    struct page_writer w = {
        .json = page_begin(profile_page_body, profile_page_script, out),
        .request = request,
        .recording = request->recording,
        .offers_mine = request->recording->selection->only_mine || has_own_code(request),
    };
    intern_text(&w.texts, "");
    write_heading(request, &w.json);
    json_begin_array(&w.json, "events");
    for (size_t i = 0; i < request->profile_count; i++)
        write_event(request->profiles[i], &w.json);
    json_end_array(&w.json);
    page_write_datasets(&w);
    page_write_tracks(&w);
    page_write_sources(&w);
    values_write(&w.values, request->with_command_line, &w.json);
    json_begin_array(&w.json, "functionNames");
    for (size_t i = 0; i < w.function_names.count; i++)
        json_uint(&w.json, NULL, w.function_names.items[i]);
    json_end_array(&w.json);
    json_begin_array(&w.json, "texts");
    for (uint32_t i = 0; i < w.texts.keys.count; i++)
        json_string(&w.json, NULL, interner_text(&w.texts, i));
    json_end_array(&w.json);
    page_end(&w.json);
    interner_free(&w.texts);
    interner_free(&w.functions);
    array_free(&w.function_names);
}
