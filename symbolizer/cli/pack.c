#include "pack/pack.h"
#include "base/units.h"
#include "cli/selectors.h"
#include "dump/set.h"

#include <unistd.h>

static void print_summary(const char *path, bool is_copy, const struct pack_summary *summary)
{
    const char *rest = summary->unnamed_modules ? ", but some code has no names" : "";
    if (summary->facts)
        print_message("packed %s of names into %s%s", format_bytes(summary->bytes).text, path,
                      rest);
    else if (is_copy)
        print_message("copied the dump to %s with no new names%s", path, rest);
    else
        print_message("nothing new to pack into %s%s", path, rest);
}

static int pack(const struct command *command, const char *name, const char *output,
                const struct selection *selection)
{
    if (output && strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
        return command_misused(command, "a dump is binary; redirect it or give -o a file");
    struct symbols_options options = selection_symbols_options(selection);
    struct pack_summary summary;
    struct error err;
    if (!pack_dump_summarized(name, output, &options, &summary, &err))
        return command_fail(&err);
    if (isatty(STDERR_FILENO))
        print_summary(output ? output : name, output != NULL, &summary);
    return STATUS_DONE;
}

static int run_pack(const struct command *command, int argc, char **argv)
{
    static const struct option_spec specs[] = {
        {"output", 'o', "OUT", "Write a packed copy, and leave FILE as it is", option_text, 0},
        {0},
    };
    const char *output = NULL;
    struct selection selection = {0};
    struct option_group groups[] = {{"Options", specs, &output}, LOOKUP_GROUP(&selection), {0}};
    struct command_line line = {.max_operands = 1};
    int status = options_parse(command, argc, argv, groups, &line)
                     ? pack(command, line.operand_count ? line.operands[0] : DEFAULT_DUMP_NAME,
                            output, &selection)
                     : line.status;
    selection_free(&selection);
    return status;
}

const struct command pack_command = {
    .name = "pack",
    .operands = "[FILE]",
    .summary = "Store names and lines in a dump, so that it reads without the binaries",
    .description = "Appends what every view needs from binaries, debug info and perf maps. Pack\n"
                   "before you rebuild, or before the dump leaves the machine. Packing again adds\n"
                   "only what is new. With -o, the files of a rotated run are merged into one.",
    .run = run_pack,
};
