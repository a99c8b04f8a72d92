#include "cli/view_options.h"
#include "dump/file.h"
#include "views/assembly.h"
#include "views/lookup.h"

struct annotate_options {
    struct listing_options listing;
    bool shows_assembly, json;
};

#define FIELD(name) offsetof(struct annotate_options, name)

static const struct option_spec specs[] = {
    {"asm", 0, NULL, "Show its instructions, with the source lines between", option_flag,
     FIELD(shows_assembly)},
    {"all", 'a', NULL, "Show every line, and all inlined code", option_flag,
     FIELD(listing.shows_all)},
    {"context", 'C', "N", "Lines around each hot one in a long function; default 2", option_count,
     FIELD(listing.context)},
    {"min-percent", 0, "PERCENT", "A line with this much of the function is hot; default 1",
     option_percent, FIELD(listing.view.min_percent)},
    NO_INLINE_OPTION(struct listing_options),
    {"json", 0, NULL, "Write JSON, with every sampled line or every instruction", option_flag,
     FIELD(json)},
    {0},
};

_Static_assert(FIELD(listing) == 0, "the options of views count from there");

static bool show(const struct annotate_options *options, const struct profile *profile,
                 uint32_t function, struct error *err)
{
    struct canvas canvas = canvas_for(stdout);
    struct disassembly disassembly = {0};
    bool is_shown =
        !options->shows_assembly ||
        disassembly_build(&disassembly, profile->owned_recording, profile, function, err);
    if (is_shown && options->json) {
        struct json json = {.out = stdout, .pretty = true};
        json_begin_object(&json, NULL);
        view_write_event(profile->event, &json);
        view_write_heading(profile, &json);
        if (options->shows_assembly)
            assembly_write_json(profile, function, &disassembly, &json);
        else
            listing_write_json(profile, &options->listing.view, function, &json);
        json_end_object(&json);
    } else if (is_shown && options->shows_assembly) {
        view_print_heading(profile, NULL, &canvas);
        assembly_print(profile, &options->listing, function, &disassembly, &canvas);
    } else if (is_shown) {
        is_shown = listing_print(profile, &options->listing, function, &canvas, err);
    }
    disassembly_free(&disassembly);
    return is_shown;
}

static int annotate(const struct annotate_options *options, const struct selection *selection,
                    const struct command_line *line)
{
    struct error err;
    const char *name = line->operands[0];
    if (line->operand_count == 1 && dump_file_opens(name)) {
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
    uint32_t function;
    bool shown = lookup_function(profile, &options->listing.view, name, &function, &err) &&
                 show(options, profile, function, &err);
    if (!shown)
        health_warn(profile->health);
    profile_destroy(profile);
    return shown ? STATUS_DONE : command_fail(&err);
}

static int run(const struct command *command, int argc, char **argv)
{
    struct annotate_options options = {
        .listing = {.view.min_percent = VIEW_MIN_PERCENT, .context = 2}};
    struct source_search *search = &options.listing.search;
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &options},
                                    {NULL, source_specs, search},
                                    SELECTOR_GROUPS(&selection),
                                    {0}};
    struct command_line line = {.min_operands = 1, .max_operands = ANY_NUMBER};
    if (options_parse(command, argc, argv, groups, &line)) {
        search->sysroot = selection.sysroot;
        line.status = annotate(&options, &selection, &line);
    }
    source_search_free(search);
    selection_free(&selection);
    return line.status;
}

const struct command annotate_command = {
    .name = "annotate",
    .operands = "FUNC [FILE...]",
    .summary = "Show a function's source or instructions, with the time of each",
    .description = "A line's total includes what it calls and what was inlined into it. The hot\n"
                   "inlined code follows the function. FUNC may lack its namespaces.",
    .run = run,
};
