#include "inspect/info.h"

#include "base/clock.h"

// Writers move on from a rotated file at their first flush after its period.
#define ROTATION_GRACE_NS (5 * NS_PER_SECOND)

static bool is_root_running(const struct dump_file *file)
{
    char suffix[16];
    snprintf(suffix, sizeof suffix, ".%06u", file->header.sequence);
    const char *number = NULL;
    for (const char *at = file->path; (at = strstr(at, suffix)); at++)
        number = at;
    if (!number)
        return false;
    char *path = mem_strndup(file->path, (size_t)(number - file->path));
    // The processes that are left may all be of another user, with a sibling of the root.
    struct dump_set run;
    struct error ignored;
    bool is_running = false;
    if (dump_set_open(&run, &path, 1, &ignored)) {
        is_running =
            run.files.items[0].header.run_id == file->header.run_id && dump_set_is_running(&run);
        dump_set_close(&run);
    }
    free(path);
    return is_running;
}

static bool is_finished(const struct recording *recording)
{
    const struct dump_set *set = &recording->files;
    for (size_t i = 0; i < set->files.count; i++) {
        const struct dump_file *file = &set->files.items[i];
        bool is_past = file->header.sequence &&
                       excess(realtime_now_ns(), file->header.end_realtime_ns) > ROTATION_GRACE_NS;
        if (!is_past && (recording->is_running || (file->header.sequence && is_root_running(file))))
            return false;
    }
    return true;
}

static void write_events(const struct recording *recording, struct json *json)
{
    json_begin_array(json, "events");
    FOR_EACH_PROFILE_EVENT (event)
        if (info_lists_event(recording, event))
            json_string(json, NULL, profile_event_name(event));
    json_end_array(json);
    json_begin_object(json, "event_totals");
    FOR_EACH_PROFILE_EVENT (event) {
        if (!info_lists_event(recording, event))
            continue;
        const struct event_total *total = &recording->census.totals[profile_events[event].source];
        json_begin_object(json, profile_event_name(event));
        json_uint(json, "samples", total->samples);
        json_uint(json, "weight", total->weight);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_files(const struct dump_set *set, struct json *json)
{
    json_begin_array(json, "file_list");
    for (size_t i = 0; i < set->files.count; i++) {
        const struct dump_file *file = &set->files.items[i];
        json_begin_object(json, NULL);
        json_string(json, "path", file->path);
        json_uint(json, "size", file->size);
        json_hex(json, "run_id", file->header.run_id);
        json_uint(json, "sequence", file->header.sequence);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_process(const struct recording *recording, size_t index, struct json *json)
{
    const struct catalog *catalog = &recording->catalog;
    const struct process *process = &catalog->processes.items[index];
    const struct image *last = &catalog->images.items[process->last_image];
    enum process_outcome outcome = process_outcome(recording, index);
    struct event_total total = info_process_total(catalog, index);
    json_begin_object(json, NULL);
    json_uint(json, "pid", last->record.pid);
    json_uint(json, "parent_pid", last->record.parent_pid);
    json_uint(json, "uid", last->record.uid);
    json_string(json, "host", last->host_name);
    json_string(json, "name", last->name);
    json_string(json, "executable", last->executable);
    json_string(json, "command_line", last->command_line);
    json_begin_array(json, "earlier_command_lines");
    for (uint32_t i = process->first_image; i != process->last_image;
         i = catalog->images.items[i].next)
        json_string(json, NULL, catalog->images.items[i].command_line);
    json_end_array(json);
    json_string(json, "program", last->program);
    json_uint(json, "start_ns", process->start_ns);
    json_uint(json, "end_ns", process->end_ns);
    json_uint(json, "samples", total.samples);
    json_uint(json, "actual_cpu_ns", total.weight);
    json_string(json, "end", process_outcome_name(outcome));
    if (outcome == OUTCOME_EXITED || outcome == OUTCOME_EXITED_IMMEDIATELY)
        json_uint(json, "exit_status", last->exit_status);
    else
        json_null(json, "exit_status");
    json_end_object(json);
}

static void write_module(const struct module_summary *summary, struct json *json)
{
    const struct symbol_module *module = summary->module;
    struct buffer build_id = {0};
    text_append_hex(&build_id, module->build_id.data, module->build_id.size);
    json_begin_object(json, NULL);
    json_string(json, "path", module->path);
    json_string(json, "build_id", buffer_text(&build_id));
    json_string(json, "status", module_status_name(summary->status));
    json_bool(json, "packed", module->is_packed);
    json_uint(json, "self_weight", summary->self_weight);
    json_begin_array(json, "warnings");
    for (size_t i = 0; i < module->warning_count; i++)
        json_string(json, NULL, module->warnings[i]);
    json_end_array(json);
    json_end_object(json);
    buffer_free(&build_id);
}

void info_write_json(struct recording *recording, const struct profile *profile, FILE *out)
{
    const struct catalog *catalog = &recording->catalog;
    const struct image *first = recording_first_image(recording);
    struct json json = {.out = out, .pretty = true};
    json_begin_object(&json, NULL);
    json_uint(&json, "format_version", recording->files.files.items[0].header.version);
    json_string(&json, "program", profile->program);
    json_string(&json, "command_line", profile->command_line);
    json_string(&json, "host", first->host_name);
    json_uint(&json, "start_realtime_ns", profile->start_realtime_ns);
    json_uint(&json, "start_monotonic_ns", catalog->runs.items[0].start_monotonic_ns);
    json_bool(&json, "finished", is_finished(recording));
    json_string(&json, "timers", info_timers(catalog));
    json_uint(&json, "depth", settings_of_event(catalog, PROFILE_DEFAULT).depth.least);
    json_uint(&json, "alloc_interval",
              settings_of_event(catalog, PROFILE_ALLOC).alloc_interval.most);
    write_events(recording, &json);
    health_write_json(profile->health, &json);
    json_uint(&json, "runs", recording->catalog.runs.count);
    write_files(&recording->files, &json);

    json_begin_array(&json, "process_list");
    for (size_t i = 0; i < catalog->processes.count; i++)
        write_process(recording, i, &json);
    json_end_array(&json);

    struct module_summaries modules = info_modules(recording, profile);
    json_begin_array(&json, "module_list");
    for (size_t i = 0; i < modules.count; i++)
        write_module(&modules.items[i], &json);
    json_end_array(&json);
    array_free(&modules);
    json_end_object(&json);
}
