#include "base/output.h"
#include "cli/view_options.h"
#include "export/diff_export.h"
#include "views/changes.h"
#include "views/gate.h"

#include <string.h>
#include <sys/stat.h>

enum {
    FILE_SVG,
    FILE_HTML,
    FILE_COUNT,
};

struct diff_options {
    struct view_options view;
    double fail_above; // negative for no gate
    bool elapsed;
    const char *files[FILE_COUNT]; // NULL unless asked for
    struct text_list selectors;
    bool json;
};

// Each run is read once for all of these. The last two are NULL unless asked for.
struct outputs {
    struct comparison *comparison;
    struct gate *gate;
    struct diff_graph *graph;
};

static void add_run(const struct compared_run *run, void *context)
{
    const struct outputs *outputs = context;
    comparison_add_run(outputs->comparison, run);
    if (outputs->gate)
        gate_add_run(outputs->gate, run);
    if (outputs->graph)
        diff_graph_add_run(outputs->graph, run->side, run->profile);
}

static bool write_files(const struct outputs *outputs, const struct diff_options *options,
                        struct error *err)
{
    static diff_writer *const writers[] = {
        [FILE_SVG] = diff_svg_write, [FILE_HTML] = diff_html_write};
    struct diff_request request = {outputs->graph, outputs->comparison, options->selectors};
    diff_graph_finish(outputs->graph, &outputs->comparison->total.plan);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        struct output output;
        if (!options->files[i])
            continue;
        if (!output_open(&output, options->files[i], err))
            return false;
        writers[i](&request, output.stream);
        if (!output_commit(&output, err))
            return false;
    }
    return true;
}

static size_t files_on_stdout(const struct diff_options *options)
{
    size_t count = 0;
    for (size_t i = 0; i < FILE_COUNT; i++)
        count += options->files[i] && strcmp(options->files[i], "-") == 0;
    return count;
}

static void write_json(const struct outputs *outputs, const struct diff_options *options)
{
    struct json json = {.out = stdout, .pretty = true};
    json_begin_object(&json, NULL);
    changes_write_json(outputs->comparison, &options->view, &json);
    if (outputs->gate)
        gate_write_json(outputs->gate, &json);
    json_end_object(&json);
}

static int show(const struct outputs *outputs, const struct diff_options *options)
{
    struct error err;
    if (!sides_visit_runs(outputs->comparison->sides, add_run, (void *)outputs, &err))
        return command_fail(&err);
    comparison_finish(outputs->comparison);
    if (outputs->graph && !write_files(outputs, options, &err))
        return command_fail(&err);
    if (outputs->gate)
        gate_decide(outputs->gate);
    if (options->json) {
        write_json(outputs, options);
    } else if (!files_on_stdout(options)) {
        struct canvas canvas = canvas_for(stdout);
        changes_print(outputs->comparison, &options->view, options->elapsed, &canvas);
    }
    if (!outputs->gate)
        return STATUS_DONE;
    fflush(stdout);
    gate_explain(outputs->gate);
    if (outputs->gate->verdict == GATE_UNMEASURED)
        return STATUS_FAILED;
    return outputs->gate->verdict == GATE_EXCEEDED ? STATUS_GATE_EXCEEDED : STATUS_DONE;
}

static int compare(const struct sides *sides, const struct diff_options *options)
{
    struct comparison comparison;
    comparison_init(&comparison, sides, &options->view);
    struct outputs outputs = {.comparison = &comparison};
    if (options->fail_above >= 0)
        outputs.gate = gate_create(&comparison, options->fail_above, options->elapsed);
    if (options->files[FILE_SVG] || options->files[FILE_HTML])
        outputs.graph = diff_graph_create(sides->dumps[SIDE_OLD].profile,
                                          sides->dumps[SIDE_NEW].profile, sides_run_count(sides));
    int status = show(&outputs, options);
    diff_graph_destroy(outputs.graph);
    gate_destroy(outputs.gate);
    comparison_free(&comparison);
    return status;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_a_dump(const char *path, char *const *dumps)
{
    return path && (is_same_file(path, dumps[SIDE_OLD]) || is_same_file(path, dumps[SIDE_NEW]));
}

static const char *find_conflict(const struct diff_options *options,
                                 const struct selection *selection, char *const *paths)
{
    const char *svg = options->files[FILE_SVG], *html = options->files[FILE_HTML];
    if (options->view.by->differs_between_runs)
        return "line numbers and ids differ between runs; use --by function, module or tag";
    if (options->json + files_on_stdout(options) > 1)
        return "only one of --json, --flamegraph and --html can write to standard output";
    if (is_a_dump(svg, paths))
        return "--flamegraph would replace one of the dumps";
    if (is_a_dump(html, paths))
        return "--html would replace one of the dumps";
    if (svg && html && (strcmp(svg, html) == 0 || is_same_file(svg, html)))
        return "--flamegraph and --html name the same file";
    if (options->elapsed && options->fail_above >= 0 && selects_a_part(selection))
        return "elapsed time is that of whole runs, so a gate on it takes no selectors; to gate "
               "on a part, record the wall event";
    return NULL;
}

static int diff(const struct command *command, const struct diff_options *options,
                struct selection *selection, char *const *paths)
{
    const char *conflict = find_conflict(options, selection, paths);
    if (conflict)
        return command_misused(command, "%s", conflict);
    if (!settle_event(command, options->view.by, selection))
        return STATUS_USAGE;

    struct error err;
    struct sides sides;
    bool is_open = sides_open(&sides, paths, selection, options->view.by->traits, &err);
    int status = is_open ? compare(&sides, options) : command_fail(&err);
    sides_close(&sides);
    return status;
}

static int run(const struct command *command, int argc, char **argv)
{
    const struct option_spec specs[] = {
        {"fail-above", 0, "PERCENT",
         "Exit with status 3 if the total grew by more than this, and more than the runs' noise",
         option_percent, offsetof(struct diff_options, fail_above)},
        {"elapsed", 0, NULL, "Show the elapsed time, and gate on it in place of the total",
         option_flag, offsetof(struct diff_options, elapsed)},
        {"flamegraph", 0, "OUT", "Also write a differential flame graph, as SVG", option_text,
         offsetof(struct diff_options, files[FILE_SVG])},
        {"html", 0, "OUT", "Also write an interactive flame graph and table, as one page",
         option_text, offsetof(struct diff_options, files[FILE_HTML])},
        {"by", 'b', "KIND", by_help("Compare by ", true), option_by_comparable,
         offsetof(struct diff_options, view.by)},
        SORT_OPTION(struct diff_options),
        LIMIT_OPTION(struct diff_options),
        NO_INLINE_OPTION(struct diff_options),
        {"json", 0, NULL, "Write JSON, by default with every row", option_flag,
         offsetof(struct diff_options, json)},
        {0},
    };
    struct diff_options options = {.view = {.by = BY_FUNCTION, .limit = VIEW_FIT},
                                   .fail_above = -1};
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &options}, SELECTOR_GROUPS(&selection), {0}};
    struct command_line line = {
        .min_operands = SIDE_COUNT, .max_operands = SIDE_COUNT, .noted_target = &selection};
    bool is_parsed = options_parse(command, argc, argv, groups, &line);
    options.selectors = line.noted;
    if (is_parsed)
        line.status = diff(command, &options, &selection, line.operands);
    array_free(&line.noted);
    selection_free(&selection);
    return line.status;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "Compare two profiles, function by function",
    .description =
        "Matches functions by name and compares absolute amounts, so all runs should do\n"
        "the same work. Dumps made with 'record --append' are compared per run. A change\n"
        "that chance can explain is marked with ~. A gate that measured nothing, as when\n"
        "a run crashed, fails with status 1.",
    .run = run,
};
