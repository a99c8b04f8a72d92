#include "inspect/info.h"
#include "cli/selectors.h"

static int describe(const struct recording_request *request, bool as_json)
{
    struct error err;
    struct profile *profile = assessed_profile_load(request, &err);
    if (!profile)
        return command_fail(&err);
    (as_json ? info_write_json : info_print)(profile->owned_recording, profile, stdout);
    if (as_json && profile->health->run.damaged_chunks)
        health_warn(profile->health);
    profile_destroy(profile);
    return STATUS_DONE;
}

static int run_info(const struct command *command, int argc, char **argv)
{
    static const struct option_spec specs[] = {
        {"json", 0, NULL, "Write one JSON object", option_flag, 0},
        {0},
    };
    bool as_json = false;
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &as_json}, LOOKUP_GROUP(&selection), {0}};
    struct command_line line = {.max_operands = ANY_NUMBER};
    if (options_parse(command, argc, argv, groups, &line)) {
        struct recording_request request = {.paths = line.operands,
                                            .path_count = line.operand_count,
                                            .selection = &selection,
                                            .needs = {.unused_traits = EVERY_TRAIT}};
        line.status = describe(&request, as_json);
    }
    selection_free(&selection);
    return line.status;
}

const struct command info_command = {
    .name = "info",
    .operands = "[FILE...]",
    .summary = "Describe a run: its health, processes and modules",
    .run = run_info,
};
