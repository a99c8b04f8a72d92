#include "cli/selectors.h"
#include "health/assess.h"
#include "inspect/samples.h"

static bool dump(struct recording *recording, bool with_frees, struct error *err)
{
    struct profile *profile = assessed_profile(recording, PROFILE_DEFAULT, err);
    if (!profile)
        return false;
    health_warn(profile->health);
    profile_destroy(profile);
    samples_write_json(recording, with_frees, stdout);
    return true;
}

static int run_dump(const struct command *command, int argc, char **argv)
{
    static const struct option_spec specs[] = {
        {"frees", 0, NULL, "Also write frees, unmappings and unfinished waits", option_flag, 0},
        {0},
    };
    bool with_frees = false;
    struct selection selection = {0};
    struct option_group groups[] = {
        {"Options", specs, &with_frees}, SELECTOR_GROUPS(&selection), {0}};
    struct command_line line = {.max_operands = ANY_NUMBER};
    if (options_parse(command, argc, argv, groups, &line)) {
        struct recording_request request = {.paths = line.operands,
                                            .path_count = line.operand_count,
                                            .selection = &selection,
                                            .needs = needs_only(0)};
        struct error err;
        struct recording *recording = recording_open(&request, &err);
        if (!recording || !dump(recording, with_frees, &err))
            line.status = command_fail(&err);
        recording_close(recording);
    }
    selection_free(&selection);
    return line.status;
}

const struct command dump_command = {
    .name = "dump",
    .operands = "[FILE...]",
    .summary = "Write every sample as one line of JSON",
    .description =
        "Samples come in the order in which they were written, which is the order of time\n"
        "within a thread. Without --event, every event is written.",
    .run = run_dump,
};
