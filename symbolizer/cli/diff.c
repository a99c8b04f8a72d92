#include "base/output.h"
#include "cli/view_options.h"
#include "export/diff_svg.h"
#include "views/changes.h"

#include <string.h>
#include <sys/stat.h>

enum {
    OLD,
    NEW,
    RUN_COUNT,
};

struct diff_options {
    struct view_options view;
    double fail_above; // negative for no gate
    const char *flame_graph;
    bool json;
};

static const struct option_spec specs[] = {
    {"fail-above", 0, "PERCENT", "Exit with status 3 if the total grew by more than this",
     option_percent, offsetof(struct diff_options, fail_above)},
    {"flamegraph", 0, "OUT", "Also write a differential flame graph, as SVG", option_text,
     offsetof(struct diff_options, flame_graph)},
    {"by", 'b', "KIND",
     "Compare by function (the default), module, tag, vm-tag, state, class or lock",
     option_grouping, offsetof(struct diff_options, view.grouping)},
    SORT_OPTION(struct diff_options),
    LIMIT_OPTION(struct diff_options),
    NO_INLINE_OPTION(struct diff_options),
    {"json", 0, NULL, "Write JSON, by default with every row", option_flag,
     offsetof(struct diff_options, json)},
    {0},
};

static bool write_flame_graph(const struct compared_run *runs, const char *path, struct error *err)
{
    struct output output;
    if (!output_open(&output, path, err))
        return false;
    diff_svg_write(runs[OLD].profile, runs[NEW].profile, output.stream);
    return output_commit(&output, err);
}

static void write_json(const struct comparison *comparison, const struct compared_run *runs,
                       const struct diff_options *options, bool is_exceeded)
{
    struct json json = {.out = stdout, .pretty = true};
    json_begin_object(&json, NULL);
    changes_write_json(comparison, &runs[OLD], &runs[NEW], &options->view, &json);
    if (options->fail_above >= 0) {
        json_double(&json, "fail_above", options->fail_above);
        json_bool(&json, "exceeded", is_exceeded);
    }
    json_end_object(&json);
}

static void report_excess(const struct change *total, enum profile_event event, double limit)
{
    fflush(stdout);
    print_message("%s grew from %s to %s (%s), which is above the limit of %g%%",
                  view_measure_name(event), format_weight(event, total->before.weight).text,
                  format_weight(event, total->after.weight).text,
                  format_relative_change(total).text, limit);
}

static int compare(const struct compared_run *runs, const struct diff_options *options)
{
    struct error err;
    if (options->flame_graph && !write_flame_graph(runs, options->flame_graph, &err))
        return command_fail(&err);
    struct comparison comparison =
        comparison_build(runs[OLD].profile, runs[NEW].profile, &options->view);
    bool is_exceeded =
        options->fail_above >= 0 && change_exceeds(&comparison.total, options->fail_above);
    if (options->json) {
        write_json(&comparison, runs, options, is_exceeded);
    } else if (!options->flame_graph || strcmp(options->flame_graph, "-") != 0) {
        struct canvas canvas = canvas_for(stdout);
        changes_print(&comparison, &runs[OLD], &runs[NEW], &options->view, &canvas);
    }
    if (is_exceeded)
        report_excess(&comparison.total, runs[OLD].profile->event, options->fail_above);
    comparison_free(&comparison);
    return is_exceeded ? STATUS_GATE_EXCEEDED : STATUS_DONE;
}

// PROFILE_DEFAULT if there is none.
static enum profile_event first_shared_event(struct recording *const *recordings)
{
    for (enum profile_event event = PROFILE_CPU; event < PROFILE_EVENT_END; event++)
        if (recording_has_event(recordings[OLD], event) &&
            recording_has_event(recordings[NEW], event))
            return event;
    return PROFILE_DEFAULT;
}

static int build_and_compare(struct recording *const *recordings, char *const *paths,
                             enum profile_event event, const struct diff_options *options)
{
    struct error err;
    if (event == PROFILE_DEFAULT)
        event = first_shared_event(recordings);
    if (event == PROFILE_DEFAULT) {
        print_message("%s and %s have no event in common", paths[OLD], paths[NEW]);
        return STATUS_FAILED;
    }
    struct profile *before = profile_build(recordings[OLD], event, &err);
    struct profile *after = before ? profile_build(recordings[NEW], event, &err) : NULL;
    struct compared_run runs[RUN_COUNT] = {{paths[OLD], before}, {paths[NEW], after}};
    int status = after ? compare(runs, options) : command_fail(&err);
    profile_destroy(before);
    profile_destroy(after);
    return status;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static const char *find_conflict(const struct diff_options *options, char *const *paths)
{
    enum grouping grouping = options->view.grouping;
    const char *graph = options->flame_graph;
    if (grouping == BY_LINE || grouping == BY_THREAD || grouping == BY_PROCESS)
        return "line numbers and ids differ between runs; use --by function, module or tag";
    if (graph && options->json && strcmp(graph, "-") == 0)
        return "--json and --flamegraph cannot both write to standard output";
    if (graph && (is_same_file(graph, paths[OLD]) || is_same_file(graph, paths[NEW])))
        return "--flamegraph would replace one of the dumps";
    return NULL;
}

static int diff(const struct command *command, const struct diff_options *options,
                struct selection *selection, char *const *paths)
{
    const char *conflict = find_conflict(options, paths);
    if (conflict)
        return command_misused(command, "%s", conflict);
    if (!settle_event(command, options->view.grouping, selection))
        return STATUS_USAGE;

    struct error err;
    struct recording *recordings[RUN_COUNT] = {0};
    for (size_t i = 0; i < RUN_COUNT && (i == OLD || recordings[OLD]); i++) {
        struct recording_request request = {
            .paths = &paths[i], .path_count = 1, .selection = selection};
        recordings[i] = recording_open(&request, &err);
    }
    int status = recordings[NEW] ? build_and_compare(recordings, paths, selection->event, options)
                                 : command_fail(&err);
    recording_close(recordings[OLD]);
    recording_close(recordings[NEW]);
    return status;
}

static int run(const struct command *command, int argc, char **argv)
{
    struct diff_options options = {.view.limit = VIEW_FIT, .fail_above = -1};
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &options}, SELECTOR_GROUPS(&selection), {0}};
    struct command_line line = {.min_operands = RUN_COUNT, .max_operands = RUN_COUNT};
    if (options_parse(command, argc, argv, groups, &line))
        line.status = diff(command, &options, &selection, line.operands);
    selection_free(&selection);
    return line.status;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "Compare two profiles, function by function",
    .description = "Matches functions by name and compares absolute amounts, so both runs should\n"
                   "do the same work. A change that sampling alone can explain is marked with ~.",
    .run = run,
};
