// Table-driven options. The tables also make --help and the suggestion for a mistyped flag.
//
//     static const struct option_spec specs[] = {
//         {"output", 'o', "FILE", "Where to write", option_text, offsetof(struct mine, output)},
//         {0},
//     };
//     struct option_group groups[] = {{"Options", specs, &mine}, {0}};
//     struct command_line line = {.max_operands = ANY_NUMBER};
//     if (!options_parse(command, argc, argv, groups, &line))
//         return line.status;
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "base/text.h"
#include "cli/command.h"

#include <stddef.h>
#include <stdint.h>

#define ANY_NUMBER SIZE_MAX

// Stores the value in `field`, or completes "bad value for --FLAG: " in `err`, as in "expected a
// number". `text` lasts as long as the process, and is NULL for an option without a value.
typedef bool option_parser(const char *text, void *field, struct error *err);

struct option_spec {
    const char *name;       // without the dashes; NULL ends the table
    char short_name;        // or 0
    const char *value_name; // NULL if it takes no value
    const char *help;       // NULL hides it from --help
    option_parser *parse;
    size_t offset; // of the field in the group's target
};

struct option_group {
    const char *title;
    const struct option_spec *specs; // NULL ends the list
    void *target;
};

struct command_line {
    // Set by the caller.
    size_t min_operands, max_operands;
    bool operand_ends_options; // else options and operands may be mixed
    // If set, `noted` gets a name and a value, or NULL, for each option with this target. Free it.
    const void *noted_target;
    struct text_list noted;

    char **operands; // within argv, ending with NULL
    size_t operand_count;
    int status; // to exit with, when parsing returned false
};

// Takes "--name VALUE", "--name=VALUE", "-n VALUE", "-nVALUE" and "--". False after printing the
// help or a usage error. Reorders argv. `groups` may be NULL.
bool options_parse(const struct command *command, int argc, char **argv,
                   const struct option_group *groups, struct command_line *line);

option_parser option_flag;     // bool
option_parser option_text;     // const char *
option_parser option_list;     // struct text_list of base/text.h, appended to; array_free() it
option_parser option_count;    // uint64_t
option_parser option_duration; // uint64_t nanoseconds
option_parser option_percent;  // double: "5" and "5%" are both 5

// "BEFORE a, b or c AFTER", for a help or a message that lists a table. It empties `words`, and
// lasts as long as the process.
const char *option_series(const char *before, struct text_list *words, const char *conjunction,
                          const char *after);

// For parsers of a fixed set of words. `choices` ends with NULL.
bool option_choose(const char *text, const char *const *choices, size_t *ret, struct error *err);

#endif
