#include "cli/view_options.h"
#include "views/lookup.h"
#include "views/report_views.h"

// What was typed for one of the report_views.
struct view_flag {
    bool is_given;
    const char *function;
};

struct report_options {
    struct view_options view;
    struct view_flag *flags; // by view
    bool json;
};

static const struct option_spec other_specs[] = {
    {"depth", 0, "N", "Levels of a tree to show, or 0 for all", option_count,
     offsetof(struct report_options, view.depth)},
    {"min-percent", 0, "PERCENT", "Fold branches with less of their tree than this; default 1",
     option_percent, offsetof(struct report_options, view.min_percent)},
    {"idle", 0, "FUNC", "For --stalls: where threads wait for work; may be repeated",
     option_pattern, offsetof(struct report_options, view.idle)},
    NO_INLINE_OPTION(struct report_options),
    {"json", 0, NULL, "Write JSON, by default with every row", option_flag,
     offsetof(struct report_options, json)},
    {0},
};

static bool option_view(const char *text, void *field, struct error *err)
{
    struct view_flag *flag = field;
    flag->is_given = true;
    return !text || option_text(text, (void *)&flag->function, err);
}

// Their target is the array of struct view_flag. To be freed.
static struct option_spec *make_view_specs(void)
{
    struct option_spec *specs = mem_alloc(report_view_count, sizeof *specs);
    for (size_t i = 1; i < report_view_count; i++) {
        const struct report_view *view = &report_views[i];
        specs[i - 1] = (struct option_spec){.name = view->flag,
                                            .short_name = view->short_flag,
                                            .value_name = view->takes_function ? "FUNC" : NULL,
                                            .help = view->help,
                                            .parse = option_view,
                                            .offset = i * sizeof(struct view_flag)};
    }
    return specs;
}

// Ends the message with the flags of the views, or of the trees among them.
static void refuse_naming_views(const struct command *command, const char *message, bool only_trees,
                                const char *conjunction)
{
    struct arena arena = {0};
    struct text_list flags = {0};
    for (size_t i = 1; i < report_view_count; i++)
        if (!only_trees || report_views[i].is_tree)
            array_push(&flags, arena_printf(&arena, "--%s", report_views[i].flag));
    command_misused(command, "%s", option_series(message, &flags, conjunction, ""));
    arena_free(&arena);
}

// NULL, after a usage message, if the options are in conflict.
static const struct report_view *choose_view(const struct command *command,
                                             const struct report_options *options,
                                             enum profile_event event)
{
    const struct report_view *view = &report_views[0];
    size_t given = 0;
    for (size_t i = 1; i < report_view_count; i++)
        if (options->flags[i].is_given) {
            view = &report_views[i];
            given++;
        }
    const struct view_options *asked = &options->view;
    if (given > 1)
        refuse_naming_views(command, "give only one of ", false, "and");
    else if (!view->takes_by && asked->by != BY_FUNCTION)
        command_misused(command, "%s; narrow it with a selector such as --thread or --tag",
                        view->is_tree && !view->shows_no_stacks ? "a tree is by function"
                                                                : "this view takes no --by");
    else if (view->is_tree && asked->limit != VIEW_FIT)
        command_misused(command,
                        "--limit is for lists; shorten a tree with --depth or --min-percent");
    else if (!view->is_tree && (asked->depth != VIEW_FIT || asked->min_percent >= 0))
        refuse_naming_views(command, "--depth and --min-percent need ", true, "or");
    else if (asked->idle.count && !view->takes_idle)
        command_misused(command, "--idle needs --stalls");
    else if (view->event && event && event != view->event)
        command_misused(command, "--%s needs --event %s", view->flag,
                        profile_event_name(view->event));
    else
        return view;
    return NULL;
}

static bool show(const struct report_view *view, const struct profile *profile,
                 struct recording *recording, const struct culprits *culprits,
                 const struct report_options *options, struct error *err)
{
    struct view_request request = {.profile = profile,
                                   .options = &options->view,
                                   .culprits = culprits,
                                   .recording = recording};
    const char *typed = options->flags[view - report_views].function;
    if (typed && !lookup_function(profile, &options->view, typed, &request.function, err)) {
        health_warn(profile->health);
        return false;
    }
    if (options->json) {
        struct json json = {.out = stdout, .pretty = true};
        json_begin_object(&json, NULL);
        view_write_event(profile->event, &json);
        view_write_heading(profile, &json);
        view->write_json(&request, &json);
        json_end_object(&json);
        return true;
    }
    struct canvas canvas = canvas_for(stdout);
    view_print_heading(profile, recording, &canvas);
    view->print(&request, &canvas);
    return true;
}

static int report(const struct command *command, struct report_options *options,
                  struct selection *selection, const struct command_line *line)
{
    const struct report_view *view = choose_view(command, options, selection->event);
    if (!view || !settle_event(command, options->view.by, selection))
        return STATUS_USAGE;
    selection->event = view->event ? view->event : selection->event;
    if (options->view.min_percent < 0)
        options->view.min_percent = options->json ? 0 : VIEW_MIN_PERCENT;

    struct error err;
    const struct dimension *by = options->view.by;
    struct recording_request request = {.paths = line->operands,
                                        .path_count = line->operand_count,
                                        .selection = selection,
                                        .needs = needs_only(view->traits | by->traits)};
    request.needs.samples = view->needs_samples;
    request.needs.no_stacks = view->shows_no_stacks || (!by->of_frame && !by->names_culprits);
    struct recording *recording = recording_open(&request, &err);
    struct profile *profile = recording ? assessed_profile(recording, PROFILE_DEFAULT, &err) : NULL;
    struct culprits culprits = {0};
    if (profile && by->names_culprits)
        culprits_find(&culprits, profile, recording);
    bool shown = profile && show(view, profile, recording, by->names_culprits ? &culprits : NULL,
                                 options, &err);
    culprits_free(&culprits);
    profile_destroy(profile);
    recording_close(recording);
    return shown ? STATUS_DONE : command_fail(&err);
}

static int run(const struct command *command, int argc, char **argv)
{
    const struct option_spec list_specs[] = {
        BY_OPTION(struct report_options),
        SORT_OPTION(struct report_options),
        LIMIT_OPTION(struct report_options),
        {0},
    };
    struct report_options options = {
        .view = {.by = BY_FUNCTION, .limit = VIEW_FIT, .depth = VIEW_FIT, .min_percent = -1},
        .flags = mem_alloc(report_view_count, sizeof *options.flags),
    };
    struct selection selection = {0};
    struct option_spec *view_specs = make_view_specs();
    struct option_group groups[] = {{"Options", list_specs, &options},
                                    {NULL, view_specs, options.flags},
                                    {NULL, other_specs, &options},
                                    SELECTOR_GROUPS(&selection),
                                    {0}};
    struct command_line line = {.max_operands = ANY_NUMBER};
    if (options_parse(command, argc, argv, groups, &line))
        line.status = report(command, &options, &selection, &line);
    selection_free(&selection);
    free(view_specs);
    array_free(&options.view.idle);
    free(options.flags);
    return line.status;
}

const struct command report_command = {
    .name = "report",
    .operands = "[FILE...]",
    .summary = "Show where the time or the memory went",
    .description = "Prints the profile's health, then its functions. Self is what a function used\n"
                   "itself. Total includes its callees, and counts recursion once.\n\n"
                   "A recording of alloc also has the events live (not freed), peak (live when\n"
                   "the heap was largest) and mapped (taken with mmap). One of lock also has\n"
                   "held, which charges the waiting to the lock's holder.\n\n"
                   "FILE is sampler.data by default; several are merged.",
    .run = run,
};
