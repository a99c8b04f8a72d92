#include "export/export.h"
#include "base/file.h"
#include "base/output.h"
#include "cli/selectors.h"
#include "export/pprof.h"
#include "format/container.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct export_options {
    const struct export_format *format;
    const char *output;
    bool split;
    struct export_request request;
    struct selection selection;
};

static bool parse_format(const char *text, void *field, struct error *err)
{
    struct text_list names = {0};
    for (const struct export_format *format = export_formats; format->name; format++)
        array_push(&names, format->name);
    array_push(&names, NULL);
    size_t index;
    bool is_known = option_choose(text, names.items, &index, err);
    if (is_known)
        *(const struct export_format **)field = &export_formats[index];
    array_free(&names);
    return is_known;
}

static bool parse_group(const char *text, void *field, struct error *err)
{
    static const char *const names[GROUP_COUNT + 1] = {
        [GROUP_PROCESS] = "process", [GROUP_THREAD] = "thread", [GROUP_TAG] = "tag",
        [GROUP_VM_TAG] = "vm-tag",   [GROUP_STATE] = "state",   [GROUP_CLASS] = "class",
    };
    size_t group;
    if (!option_choose(text, names, &group, err))
        return false;
    *(unsigned *)field |= 1U << group;
    return true;
}

#define FIELD(name) offsetof(struct export_options, name)

static const struct option_spec specs[] = {
    {"format", 'f', "FORMAT",
     "folded, html, svg, pprof, speedscope, cpuprofile or callgrind (default: by OUT's ending)",
     parse_format, FIELD(format)},
    {"output", 'o', "OUT", "Where to write (default: standard output)", option_text, FIELD(output)},
    {"by", 0, "KEY",
     "folded and svg: add a root frame for each process, thread, tag, vm-tag, state or class; may "
     "be repeated",
     parse_group, FIELD(request.groups)},
    {"command-line", 0, NULL, "Include the program's arguments, not only its name", option_flag,
     FIELD(request.with_command_line)},
    {"split", 0, NULL,
     "pprof: write OUT.1, OUT.2 and so on, each within Pyroscope's limits, and list them",
     option_flag, FIELD(split)},
    {0},
};

static bool output_ends_with(const struct export_options *options, const char *ending)
{
    return options->output && text_ends_with(options->output, ending);
}

// Settles the format, and the event if the ending implies one. Returns what is wrong with the
// options, or NULL.
static const char *complete_options(struct export_options *options)
{
    bool to_stdout = !options->output || strcmp(options->output, "-") == 0;
    if (!options->format && !to_stdout)
        options->format = export_format_of_path(options->output);
    const struct export_format *format = options->format;
    if (!format)
        return "which format? Give --format folded, html, svg, pprof, speedscope, cpuprofile or "
               "callgrind";
    if (format->write == cpuprofile_write && output_ends_with(options, ".heapprofile") &&
        options->selection.event == PROFILE_DEFAULT)
        options->selection.event = PROFILE_ALLOC;
    if (options->request.groups && !format->takes_groups)
        return "--by is for the formats folded and svg";
    if (options->split && (format->write != pprof_write || to_stdout))
        return "--split needs --format pprof and -o OUT";
    if (format->is_binary && to_stdout && isatty(STDOUT_FILENO))
        return "this format is binary; give -o OUT, or redirect the output";
    return NULL;
}

// Guards against "export -o sampler.data", which would replace the recording with its summary.
static bool dump_exists_at(const char *path)
{
    int fd = file_open_regular(path, O_RDONLY, NULL, NULL);
    if (fd < 0)
        return false;
    char magic[DUMP_MAGIC_SIZE];
    bool is_dump = file_read_at(fd, magic, sizeof magic, 0) == sizeof magic &&
                   memcmp(magic, DUMP_MAGIC, sizeof magic) == 0;
    close(fd);
    return is_dump;
}

static bool write_whole(const struct export_options *options, struct error *err)
{
    struct output output;
    if (!output_open(&output, options->output, err))
        return false;
    options->format->write(&options->request, output.stream);
    return output_commit(&output, err);
}

static bool write_parts(const struct export_options *options, struct error *err)
{
    bool written = true;
    struct pprof_series series = pprof_series_choose(options->request.profiles[0]);
    if (series.minor_count)
        fprintf(stderr,
                "Note: the lightest %zu combinations of labels are labelled [other], since "
                "Pyroscope makes a series of each.\n",
                series.minor_count);
    for (size_t row = 0, part = 1; written && row < options->request.profiles[0]->rows.count;
         part++) {
        char *path = mem_printf("%s.%zu", options->output, part);
        struct output output;
        written = output_open(&output, path, err);
        if (written) {
            row = pprof_write_part(&options->request, &series, row, output.stream);
            written = output_commit(&output, err);
        }
        if (written)
            puts(path);
        free(path);
    }
    pprof_series_free(&series);
    return written;
}

// DevTools has one format for time and another for bytes.
static void check_devtools_ending(const struct export_options *options, enum profile_event event)
{
    const char *endings[] = {".cpuprofile", ".heapprofile"};
    bool is_bytes = profile_event_is_bytes(event);
    if (options->format->write == cpuprofile_write && output_ends_with(options, endings[!is_bytes]))
        print_warning("%s holds the %s event, so its name should end in %s", options->output,
                      profile_event_name(event), endings[is_bytes]);
}

// The selected event comes first.
static bool export_recording(struct export_options *options, struct recording *recording,
                             struct error *err)
{
    struct profile *profiles[PROFILE_EVENT_END] = {
        assessed_profile(recording, PROFILE_DEFAULT, err)};
    if (!profiles[0])
        return false;
    health_warn(profiles[0]->health);
    check_devtools_ending(options, profiles[0]->event);
    size_t count = 1;
    bool wants_all =
        options->format->takes_every_event && options->selection.event == PROFILE_DEFAULT;
    bool done = true;
    FOR_EACH_PROFILE_EVENT (event)
        if (done && wants_all && event != profiles[0]->event &&
            recording_has_event(recording, event))
            done = (profiles[count++] = assessed_profile(recording, event, err)) != NULL;

    memcpy(options->request.profiles, profiles, sizeof profiles);
    options->request.profile_count = count;
    if (done)
        done = options->split ? write_parts(options, err) : write_whole(options, err);
    while (count)
        profile_destroy(profiles[--count]);
    return done;
}

static int export_files(const struct command *command, struct export_options *options,
                        const struct command_line *line)
{
    const char *misuse = complete_options(options);
    if (misuse)
        return command_misused(command, "%s", misuse);
    struct error err;
    if (options->output && dump_exists_at(options->output)) {
        error_set(&err, "%s is a dump, and is left as it is; choose another -o", options->output);
        return command_fail(&err);
    }
    struct recording_request request = {line->operands, line->operand_count, &options->selection,
                                        .needs.samples = options->format->needs_samples};
    struct recording *recording = recording_open(&request, &err);
    bool done = recording && export_recording(options, recording, &err);
    recording_close(recording);
    return done ? STATUS_DONE : command_fail(&err);
}

static int run_export(const struct command *command, int argc, char **argv)
{
    struct export_options options = {0};
    struct option_group groups[] = {
        {"Options", specs, &options}, SELECTOR_GROUPS(&options.selection), {0}};
    struct command_line line = {.max_operands = ANY_NUMBER};
    bool is_parsed = options_parse(command, argc, argv, groups, &line);
    int status = is_parsed ? export_files(command, &options, &line) : line.status;
    selection_free(&options.selection);
    return status;
}

const struct command export_command = {
    .name = "export",
    .operands = "[FILE...]",
    .summary = "Write an interactive report, a flame graph, or another tool's format",
    .description = "  sampler export -o profile.html     one page that works offline\n"
                   "  sampler export --format folded     one line for each stack\n\n"
                   "html holds every recorded event unless --event chooses one. For alloc and "
                   "live,\ncpuprofile writes DevTools' .heapprofile.",
    .run = run_export,
};
