#include "cli/view_options.h"
#include "views/flat.h"
#include "views/lookup.h"
#include "views/tree.h"

struct report_options {
    struct view_options view;
    bool tree, json;
    const char *callers, *callees;
};

static const struct option_spec specs[] = {
    BY_OPTION(struct report_options),
    SORT_OPTION(struct report_options),
    LIMIT_OPTION(struct report_options),
    {"tree", 't', NULL, "Show the call tree", option_flag, offsetof(struct report_options, tree)},
    {"callers", 0, "FUNC", "Show the tree of FUNC's callers, then its direct callees", option_text,
     offsetof(struct report_options, callers)},
    {"callees", 0, "FUNC", "Show the call tree below FUNC", option_text,
     offsetof(struct report_options, callees)},
    {"depth", 0, "N", "Levels of a tree to show, or 0 for all", option_count,
     offsetof(struct report_options, view.depth)},
    {"min-percent", 0, "PERCENT", "Fold branches with less of their tree than this; default 1",
     option_percent, offsetof(struct report_options, view.min_percent)},
    NO_INLINE_OPTION(struct report_options),
    {"json", 0, NULL, "Write JSON, by default with every row", option_flag,
     offsetof(struct report_options, json)},
    {0},
};

static bool shows_tree(const struct report_options *options)
{
    return options->tree || options->callers || options->callees;
}

static const char *find_conflict(const struct report_options *options)
{
    const struct view_options *view = &options->view;
    if (options->tree + !!options->callers + !!options->callees > 1)
        return "give only one of --tree, --callers and --callees";
    if (shows_tree(options) && view->grouping != BY_FUNCTION)
        return "a tree is by function; narrow it with a selector such as --thread or --tag";
    if (shows_tree(options) && view->limit != VIEW_FIT)
        return "--limit is for lists; shorten a tree with --depth or --min-percent";
    if (!shows_tree(options) && (view->depth != VIEW_FIT || view->min_percent >= 0))
        return "--depth and --min-percent need --tree, --callers or --callees";
    return NULL;
}

static bool show(const struct profile *profile, const struct recording *recording,
                 const struct report_options *options, struct error *err)
{
    const char *typed = options->callers ? options->callers : options->callees;
    enum tree_kind kind = TREE_WHOLE;
    uint32_t function = 0;
    if (typed) {
        kind = options->callers ? TREE_CALLERS : TREE_CALLEES;
        if (!lookup_function(profile, &options->view, typed, &function, err)) {
            health_warn(profile->health);
            return false;
        }
    }
    if (options->json) {
        struct json json = {.out = stdout, .pretty = true};
        json_begin_object(&json, NULL);
        view_write_event(profile->event, &json);
        view_write_heading(profile, &json);
        if (shows_tree(options))
            tree_write_json(profile, &options->view, kind, function, &json);
        else
            flat_write_json(profile, &options->view, &json);
        json_end_object(&json);
        return true;
    }
    struct canvas canvas = canvas_for(stdout);
    view_print_heading(profile, recording, &canvas);
    if (shows_tree(options))
        tree_print(profile, &options->view, kind, function, &canvas);
    else
        flat_print(profile, &options->view, &canvas);
    return true;
}

static int report(const struct command *command, struct report_options *options,
                  struct selection *selection, const struct command_line *line)
{
    const char *conflict = find_conflict(options);
    if (conflict)
        return command_misused(command, "%s", conflict);
    if (!settle_event(command, options->view.grouping, selection))
        return STATUS_USAGE;
    if (options->view.min_percent < 0)
        options->view.min_percent = options->json ? 0 : VIEW_MIN_PERCENT;

    struct error err;
    struct recording_request request = {
        .paths = line->operands,
        .path_count = line->operand_count,
        .selection = selection,
        .needs = needs_only(options->view.grouping > BY_MODULE ? EVERY_TRAIT : 0)};
    request.needs.no_stacks = options->view.grouping > BY_MODULE;
    struct recording *recording = recording_open(&request, &err);
    struct profile *profile = recording ? assessed_profile(recording, PROFILE_DEFAULT, &err) : NULL;
    bool shown = profile && show(profile, recording, options, &err);
    profile_destroy(profile);
    recording_close(recording);
    return shown ? STATUS_DONE : command_fail(&err);
}

static int run(const struct command *command, int argc, char **argv)
{
    struct report_options options = {
        .view = {.limit = VIEW_FIT, .depth = VIEW_FIT, .min_percent = -1}};
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &options}, SELECTOR_GROUPS(&selection), {0}};
    struct command_line line = {.max_operands = ANY_NUMBER};
    if (options_parse(command, argc, argv, groups, &line))
        line.status = report(command, &options, &selection, &line);
    selection_free(&selection);
    return line.status;
}

const struct command report_command = {
    .name = "report",
    .operands = "[FILE...]",
    .summary = "Show where the time or the memory went",
    .description = "Prints the profile's health, then its functions. Self is what a function used\n"
                   "itself. Total includes its callees, and counts recursion once.\n"
                   "FILE is sampler.data by default; several are merged.",
    .run = run,
};
