#include "export/export.h"
#include "base/file.h"
#include "base/output.h"
#include "cli/view_options.h"
#include "export/pprof.h"
#include "format/container.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct export_options {
    const struct export_format *format;
    const char *output;
    bool split, with_source;
    struct source_search search;
    struct export_request request;
    struct selection selection;
};

// Release it with array_free().
static struct text_list format_names(bool only_with_by)
{
    struct text_list names = {0};
    for (const struct export_format *format = export_formats; format->name; format++)
        if (!only_with_by || format->takes_by)
            array_push(&names, format->name);
    return names;
}

static const char *list_formats(const char *before, const char *after)
{
    struct text_list names = format_names(false);
    return option_series(before, &names, "or", after);
}

static const char *list_formats_with_by(const char *before, const char *after)
{
    struct text_list names = format_names(true);
    return option_series(before, &names, "and", after);
}

static bool parse_format(const char *text, void *field, struct error *err)
{
    struct text_list names = format_names(false);
    array_push(&names, NULL);
    size_t index;
    bool is_known = option_choose(text, names.items, &index, err);
    if (is_known)
        *(const struct export_format **)field = &export_formats[index];
    array_free(&names);
    return is_known;
}

// Release it with array_free().
static struct text_list root_frame_names(void)
{
    struct dimension_list list = dimensions_of_samples(PROFILE_DEFAULT);
    struct text_list names = {0};
    for (size_t i = 0; i < list.count; i++)
        array_push(&names, list.items[i]->name);
    return names;
}

static const char *root_frame_help(void)
{
    struct text_list names = root_frame_names();
    return option_series(list_formats_with_by("", ": add a root frame for each "), &names, "or",
                         "; may be repeated");
}

static bool parse_by(const char *text, void *field, struct error *err)
{
    const struct dimension *dimension = dimension_named(text);
    if (dimension && !dimension->of_frame) {
        *(uint32_t *)field |= dimension_bit(dimension);
        return true;
    }
    struct text_list names = root_frame_names();
    if (dimension)
        return error_set(err,
                         "a root frame stands for a whole stack, which has a %s for each frame; %s",
                         dimension->name, option_series("use ", &names, "or", ""));
    array_push(&names, NULL);
    size_t unused;
    option_choose(text, names.items, &unused, err);
    array_free(&names);
    return false;
}

#define FIELD(name) offsetof(struct export_options, name)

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
        return list_formats(
            "which format? Name a file such as report.html with -o, or give --format ", "");
    if (format->write == cpuprofile_write && output_ends_with(options, ".heapprofile") &&
        options->selection.event == PROFILE_DEFAULT)
        options->selection.event = PROFILE_ALLOC;
    if (options->request.by && !format->takes_by)
        return list_formats_with_by("--by is for the formats ", "");
    if (options->split && (format->write != pprof_write || to_stdout))
        return "--split needs --format pprof and -o OUT";
    if (options->with_source && format->write != html_write)
        return "--source is for the format html";
    if (!options->with_source && (options->search.maps.count || options->search.directories.count))
        return "--source-map and --source-dir need --source";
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

static bool wants_every_event(const struct export_options *options)
{
    return options->format->takes_every_event && options->selection.event == PROFILE_DEFAULT;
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
    bool done = true;
    FOR_EACH_PROFILE_EVENT (event)
        if (done && wants_every_event(options) && event != profiles[0]->event &&
            recording_has_event(recording, event))
            done = (profiles[count++] = assessed_profile(recording, event, err)) != NULL;

    memcpy(options->request.profiles, profiles, sizeof profiles);
    options->request.profile_count = count;
    options->request.recording = recording;
    options->search.sysroot = options->selection.sysroot;
    options->request.sources = options->with_source ? &options->search : NULL;
    if (done)
        done = options->split ? write_parts(options, err) : write_whole(options, err);
    while (count)
        profile_destroy(profiles[--count]);
    return done;
}

// An export also takes --by class for the locks of the lock event.
static void take_class_for_lock(struct export_options *options)
{
    uint32_t *by = &options->request.by, class = dimension_bit(dimension_named("class"));
    if (options->selection.event == PROFILE_LOCK && *by & class)
        *by = (*by & ~class) | dimension_bit(dimension_named("lock"));
}

static bool has_only_locks_for_class(const struct export_options *options,
                                     const struct recording *recording)
{
    return options->request.by & dimension_bit(dimension_named("class")) &&
           !recording_has_event(recording, options->selection.event) &&
           recording_has_event(recording, PROFILE_LOCK);
}

static struct recording *open_recording(const struct export_options *options,
                                        const struct command_line *line, struct error *err)
{
    unsigned traits = options->format->traits;
    FOR_EACH_DIMENSION (dimension)
        traits |= options->request.by & dimension_bit(dimension) ? dimension->traits : 0;
    struct recording_request request = {line->operands, line->operand_count, &options->selection,
                                        .needs = needs_only(traits)};
    request.needs.samples = options->format->needs_samples;
    request.needs.only_one_event = !wants_every_event(options);
    return recording_open(&request, err);
}

static int export_files(const struct command *command, struct export_options *options,
                        const struct command_line *line)
{
    const char *misuse = complete_options(options);
    if (misuse)
        return command_misused(command, "%s", misuse);
    bool is_event_implied = options->selection.event == PROFILE_DEFAULT;
    take_class_for_lock(options);
    FOR_EACH_DIMENSION (dimension)
        if (options->request.by & dimension_bit(dimension) &&
            !settle_event(command, dimension, &options->selection))
            return STATUS_USAGE;
    struct error err;
    if (options->output && dump_exists_at(options->output)) {
        error_set(&err, "%s is a dump, and is left as it is; choose another -o", options->output);
        return command_fail(&err);
    }
    struct recording *recording = open_recording(options, line, &err);
    if (recording && is_event_implied && has_only_locks_for_class(options, recording)) {
        recording_close(recording);
        options->selection.event = PROFILE_LOCK;
        take_class_for_lock(options);
        recording = open_recording(options, line, &err);
    }
    bool done = recording && export_recording(options, recording, &err);
    recording_close(recording);
    return done ? STATUS_DONE : command_fail(&err);
}

static int run_export(const struct command *command, int argc, char **argv)
{
    const struct option_spec specs[] = {
        {"format", 'f', "FORMAT", list_formats("", " (default: by OUT's ending)"), parse_format,
         FIELD(format)},
        {"output", 'o', "OUT", "Where to write (default: standard output)", option_text,
         FIELD(output)},
        {"by", 'b', "KIND", root_frame_help(), parse_by, FIELD(request.by)},
        {"command-line", 0, NULL, "Include the program's arguments, not only its name", option_flag,
         FIELD(request.with_command_line)},
        {"source", 0, NULL, "html: include the source text of the functions that matter",
         option_flag, FIELD(with_source)},
        {"split", 0, NULL,
         "pprof: write OUT.1, OUT.2 and so on, each within Pyroscope's limits, and list them",
         option_flag, FIELD(split)},
        {0},
    };
    struct export_options options = {0};
    struct option_group groups[] = {{"Options", specs, &options},
                                    {NULL, source_specs, &options.search},
                                    SELECTOR_GROUPS(&options.selection),
                                    {0}};
    struct command_line line = {.max_operands = ANY_NUMBER, .noted_target = &options.selection};
    bool is_parsed = options_parse(command, argc, argv, groups, &line);
    options.request.files =
        (struct text_list){(const char **)line.operands, .count = line.operand_count};
    options.request.selectors = line.noted;
    int status = is_parsed ? export_files(command, &options, &line) : line.status;
    array_free(&line.noted);
    source_search_free(&options.search);
    selection_free(&options.selection);
    return status;
}

const struct command export_command = {
    .name = "export",
    .operands = "[FILE...]",
    .summary = "Write an interactive report, a flame graph, or another tool's format",
    .description = "  sampler export -o profile.html     one page that works offline\n"
                   "  sampler export --format folded     one line for each stack\n\n"
                   "html holds every recorded event unless --event chooses one. For memory,\n"
                   "cpuprofile writes DevTools' .heapprofile.",
    .run = run_export,
};
