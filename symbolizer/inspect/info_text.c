#include "inspect/info.h"

#include "base/terminal.h"

#include <inttypes.h>

enum {
    LABEL_WIDTH = 10,
    MAX_FILES_LISTED = 8,
    PROCESS_COLUMNS_WIDTH = 50,
    LEAST_COMMAND_WIDTH = 28,
};

PRINTF_LIKE(3) static void print_field(FILE *out, const char *label, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    fprintf(out, "%-*s", LABEL_WIDTH, label);
    text_print_wrapped(out, buffer_text(&text), LABEL_WIDTH, terminal_columns(out, SIZE_MAX));
    buffer_free(&text);
}

static void print_files(const struct dump_set *set, FILE *out)
{
    for (size_t i = 0; i < set->files.count && i < MAX_FILES_LISTED; i++) {
        const struct dump_file *file = &set->files.items[i];
        print_field(out, i ? "" : "Dump:", "%s (%s, format version %u)", file->path,
                    format_bytes(file->size).text, file->header.version);
    }
    if (set->files.count > MAX_FILES_LISTED)
        print_field(out, "", "and %zu more", set->files.count - MAX_FILES_LISTED);
}

static void print_events(const struct recording *recording, const struct run_figures *run,
                         FILE *out)
{
    const char *label = "Samples:";
    FOR_EACH_PROFILE_EVENT (event) {
        if (!info_lists_event(recording, event))
            continue;
        const struct event_total *total = &recording->census.totals[profile_events[event].source];
        uint64_t weight = event == PROFILE_CPU ? run->sampled_cpu_ns : total->weight;
        print_field(out, label, "%s %s, for %s", format_count(total->samples).text,
                    profile_event_name(event), format_weight(event, weight).text);
        label = "";
    }
    if (run->marks)
        print_field(out, "", "%s mark%s", format_count(run->marks).text, plural(run->marks));
}

static void print_cpu_time(const struct run_figures *run, FILE *out)
{
    const struct {
        uint64_t ns;
        const char *what;
    } parts[] = {
        {run->estimated_cpu_ns, "estimated"},        {run->unsampled_cpu_ns, "unsampled"},
        {run->overhead_cpu_ns, "overhead"},          {run->lost_cpu_ns, "lost"},
        {run->overwritten_cpu_ns, "overwritten"},    {run->unseen_cpu_ns, "in unseen children"},
        {run->unrecorded_cpu_ns, "in lost records"},
    };
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].ns)
            buffer_printf(&text, "%s %s %s", text.size ? "," : ", of which",
                          format_duration(parts[i].ns).text, parts[i].what);
    if (run->paused_cpu_ns)
        buffer_printf(&text, "; %s more while paused", format_duration(run->paused_cpu_ns).text);
    print_field(out, "CPU time:", "%s%s", format_duration(run->actual_cpu_ns).text,
                buffer_text(&text));
    buffer_free(&text);
}

static void print_run(const struct recording *recording, const struct profile *profile, FILE *out)
{
    const struct run_figures *run = &profile->health->run;
    const struct image *first = recording_first_image(recording);
    struct recorded_settings settings = settings_of_event(&recording->catalog, PROFILE_DEFAULT);
    const char *timers = info_timers(&recording->catalog);
    print_files(&recording->files, out);
    if (recording->catalog.runs.count > 1)
        print_field(out, "Runs:", "%zu, merged", recording->catalog.runs.count);
    print_field(out, "Command:", "%s", profile->command_line);
    print_field(out, "Began:", "%s%s%s",
                format_date(profile->start_realtime_ns + profile->begin_ns).text,
                *first->host_name ? " on " : "", first->host_name);
    print_field(out, "Lasted:", "%s, with %s process%s and %s thread%s",
                format_duration(run->duration_ns).text, format_count(run->processes).text,
                run->processes == 1 ? "" : "es", format_count(run->threads).text,
                plural(run->threads));
    print_field(out, "Settings:", "%s Hz asked, %s frames deep%s%s",
                format_setting(settings.requested_hz).text, format_setting(settings.depth).text,
                *timers ? ", timers: " : "", timers);
    for (size_t i = 0; i < recording->catalog.interpreters.count; i++) {
        const struct interpreter *each = &recording->catalog.interpreters.items[i];
        print_field(out, i ? "" : "Runs on:", "%s %s in %s", each->language->title, each->version,
                    each->binary->name);
    }
    print_events(recording, run, out);
    print_cpu_time(run, out);
}

static void print_command_line(const struct image *image, FILE *out)
{
    size_t columns = excess(terminal_columns(out, SIZE_MAX), PROCESS_COLUMNS_WIDTH);
    struct buffer text = {0};
    text_append_fitted(&text, *image->command_line ? image->command_line : image->name,
                       columns > LEAST_COMMAND_WIDTH ? columns : LEAST_COMMAND_WIDTH);
    fprintf(out, "%s\n", buffer_text(&text));
    buffer_free(&text);
}

static struct quantity describe_end(enum process_outcome outcome, const struct image *image)
{
    struct quantity text;
    if (outcome == OUTCOME_EXITED || outcome == OUTCOME_EXITED_IMMEDIATELY)
        snprintf(text.text, sizeof text.text, "%s %u", process_outcome_name(outcome),
                 (uint8_t)image->exit_status);
    else
        snprintf(text.text, sizeof text.text, "%s", process_outcome_name(outcome));
    return text;
}

// A forked image has its parent's command line, which is not worth a row once it has exec'd.
static void print_process(const struct recording *recording, size_t index, FILE *out)
{
    const struct catalog *catalog = &recording->catalog;
    const struct process *process = &catalog->processes.items[index];
    const struct image *last = &catalog->images.items[process->last_image];
    struct event_total total = info_process_total(catalog, index);
    fprintf(out, "%8" PRIu64 " %8" PRIu64 " %9s %10s  %-9s ", last->record.pid,
            last->record.parent_pid, format_duration(total.weight).text,
            format_count(total.samples).text,
            describe_end(process_outcome(recording, index), last).text);
    for (uint32_t i = process->first_image; i != process->last_image;
         i = catalog->images.items[i].next) {
        const struct image *image = &catalog->images.items[i];
        if (!(image->record.flags & PROCESS_FORKED)) {
            print_command_line(image, out);
            fprintf(out, "%*s", PROCESS_COLUMNS_WIDTH, "then ");
        }
    }
    print_command_line(last, out);
}

static void print_processes(const struct recording *recording, FILE *out)
{
    size_t immediate_exits = 0;
    fprintf(out, "\n%8s %8s %9s %10s  %-9s %s\n", "PID", "Parent", "CPU", "Samples", "End",
            "Command");
    for (size_t i = 0; i < recording->catalog.processes.count; i++) {
        print_process(recording, i, out);
        immediate_exits += process_outcome(recording, i) == OUTCOME_EXITED_IMMEDIATELY;
    }
    if (immediate_exits)
        fprintf(out, "%zu process%s did not exit cleanly but by _exit, which loses no samples.\n",
                immediate_exits, immediate_exits == 1 ? "" : "es");
}

static void print_module(const struct module_summary *summary, const struct profile *profile,
                         FILE *out)
{
    const struct symbol_module *module = summary->module;
    struct buffer build_id = {0};
    text_append_hex(&build_id, module->build_id.data, module->build_id.size);
    fprintf(out, "%8s  %-10s %-6s  %-12.12s  ",
            format_percent(summary->self_weight, profile->total.weight).text,
            module_status_name(summary->status), module->is_packed ? "yes" : "no",
            build_id.size ? build_id.data : "-");
    text_print_safe(out, module->path);
    fputc('\n', out);
    for (size_t i = 0; i < module->warning_count; i++)
        print_field(out, "", "%s", module->warnings[i]);
    buffer_free(&build_id);
}

void info_print(struct recording *recording, const struct profile *profile, FILE *out)
{
    print_run(recording, profile, out);
    fputc('\n', out);
    health_print(profile->health, out, terminal_columns(out, SIZE_MAX), terminal_wants_colour(out));
    const struct interner *warnings = &recording->catalog.warnings;
    for (uint32_t i = HEALTH_MAX_AGENT_WARNINGS; i < warnings->keys.count; i++)
        print_field(out, "Agent:", "%s", interner_text(warnings, i));
    print_processes(recording, out);

    struct module_summaries modules = info_modules(recording, profile);
    fprintf(out, "\n%8s  %-10s %-6s  %-12s  %s\n", "Self", "Names", "Packed", "Build id", "Module");
    for (size_t i = 0; i < modules.count; i++)
        print_module(&modules.items[i], profile, out);
    array_free(&modules);
}
