// The options that every view and export shares.
//
//     struct selection selection = {0};
//     struct option_group groups[] = {{"Options", specs, &mine}, SELECTOR_GROUPS(&selection), {0}};
//     ...
//     selection_free(&selection);
#ifndef CLI_SELECTORS_H
#define CLI_SELECTORS_H

#include "cli/options.h"
#include "recording/selection.h"

option_parser option_pattern; // struct text_list; see profile/name_pattern.h

// The target of each is a struct selection.
extern const struct option_spec selector_specs[];
extern const struct option_spec naming_specs[];
extern const struct option_spec lookup_specs[]; // --debug-dir and --sysroot

// clang-format off
#define LOOKUP_GROUP(selection) {"Finding binaries", lookup_specs, (selection)}
#define SELECTOR_GROUPS(selection) \
    {"Selectors", selector_specs, (selection)}, {"Stacks", naming_specs, (selection)}, \
    LOOKUP_GROUP(selection)
// clang-format on

#endif
