#include "base/progress.h"
#include "cli/view_options.h"
#include "interactive/browser.h"
#include "interactive/screen.h"

#include <unistd.h>

static int open_and_browse(const struct command *command, struct scene *scene,
                           const struct selection *selection, const struct command_line *line)
{
    if (!screen_is_possible() || !isatty(STDIN_FILENO))
        return command_misused(command,
                               "browse needs a terminal; 'sampler report' prints the same figures");
    struct error err;
    struct recording_request request = {line->operands, line->operand_count, selection,
                                        .needs.unused_traits = EVERY_TRAIT & ~SCENE_TRAITS};
    scene->recording = recording_open(&request, &err);
    bool is_open = scene->recording && scene_open(scene, &err);
    progress_disable();
    if (is_open)
        browse(scene);
    scene_close(scene);
    recording_close(scene->recording);
    return is_open ? STATUS_DONE : command_fail(&err);
}

static int run(const struct command *command, int argc, char **argv)
{
    static const struct option_spec specs[] = {
        SORT_OPTION(struct listing_options),
        NO_INLINE_OPTION(struct listing_options),
        {0},
    };
    struct scene scene = {.options = {.view = {.by = BY_FUNCTION, .min_percent = VIEW_MIN_PERCENT},
                                      .context = 2,
                                      .is_embedded = true}};
    struct source_search *search = &scene.options.search;
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &scene.options},
                                    {NULL, source_specs, search},
                                    SELECTOR_GROUPS(&selection),
                                    {0}};
    struct command_line line = {.max_operands = ANY_NUMBER};
    if (options_parse(command, argc, argv, groups, &line)) {
        search->sysroot = selection.sysroot;
        line.status = open_and_browse(command, &scene, &selection, &line);
    }
    source_search_free(search);
    selection_free(&selection);
    return line.status;
}

const struct command browse_command = {
    .name = "browse",
    .operands = "[FILE...]",
    .summary = "Look around a profile with the keyboard",
    .description =
        "Shows the functions, their callers and callees, the call tree, source, assembly\n"
        "and a flame graph. The keys are on the last line, and ? lists them all.",
    .run = run,
};
