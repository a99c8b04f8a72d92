#include "cli/view_options.h"
#include "dump/file.h"
#include "views/listing.h"
#include "views/lookup.h"

#include <string.h>

static bool parse_source_map(const char *text, void *field, struct error *err)
{
    if (!strchr(text, '='))
        return error_set(err, "expected OLD=NEW, such as /build/app=.");
    return option_list(text, field, err);
}

static const struct option_spec specs[] = {
    {"source-map", 0, "OLD=NEW", "Read sources that were under OLD from NEW; may be repeated",
     parse_source_map, offsetof(struct listing_options, search.maps)},
    {"source-dir", 0, "DIR", "Look for sources under DIR; may be repeated", option_list,
     offsetof(struct listing_options, search.directories)},
    {"all", 'a', NULL, "Show every line, and all inlined code", option_flag,
     offsetof(struct listing_options, shows_all)},
    {"context", 'C', "N", "Lines around each hot one in a long function; default 2", option_count,
     offsetof(struct listing_options, context)},
    {"min-percent", 0, "PERCENT", "A line with this much of the function is hot; default 1",
     option_percent, offsetof(struct listing_options, view.min_percent)},
    NO_INLINE_OPTION(struct listing_options),
    {0},
};

static bool is_dump(const char *path)
{
    struct dump_file file;
    struct error ignored;
    if (!dump_file_open(&file, path, &ignored))
        return false;
    dump_file_close(&file);
    return true;
}

static int annotate(const struct listing_options *options, const struct selection *selection,
                    const struct command_line *line)
{
    struct error err;
    const char *name = line->operands[0];
    if (line->operand_count == 1 && is_dump(name)) {
        print_message("%s is a dump; name the function first: sampler annotate FUNC %s", name,
                      name);
        return STATUS_USAGE;
    }
    struct recording_request request = {.paths = line->operands + 1,
                                        .path_count = line->operand_count - 1,
                                        .needs = needs_only(0),
                                        .selection = selection};
    struct profile *profile = assessed_profile_load(&request, &err);
    if (!profile)
        return command_fail(&err);
    struct canvas canvas = canvas_for(stdout);
    uint32_t function;
    bool shown = lookup_function(profile, &options->view, name, &function, &err) &&
                 listing_print(profile, options, function, &canvas, &err);
    if (!shown)
        health_warn(profile->health);
    profile_destroy(profile);
    return shown ? STATUS_DONE : command_fail(&err);
}

static int run(const struct command *command, int argc, char **argv)
{
    struct listing_options options = {.view.min_percent = VIEW_MIN_PERCENT, .context = 2};
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &options}, SELECTOR_GROUPS(&selection), {0}};
    struct command_line line = {.min_operands = 1, .max_operands = ANY_NUMBER};
    if (options_parse(command, argc, argv, groups, &line)) {
        options.search.sysroot = selection.sysroot;
        line.status = annotate(&options, &selection, &line);
    }
    array_free(&options.search.maps);
    array_free(&options.search.directories);
    selection_free(&selection);
    return line.status;
}

const struct command annotate_command = {
    .name = "annotate",
    .operands = "FUNC [FILE...]",
    .summary = "Show a function's source with the time of each line",
    .description = "A line's total includes what it calls and what was inlined into it. The hot\n"
                   "inlined code follows the function. FUNC may lack its namespaces.",
    .run = run,
};
