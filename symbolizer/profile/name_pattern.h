// The value of --focus and its kin: a function's name as a view prints it, or else an extended
// regular expression. Many a name is an expression too, but one that does not match that name.
#ifndef PROFILE_NAME_PATTERN_H
#define PROFILE_NAME_PATTERN_H

#include "base/stack_tree.h"
#include "profile/profile.h"

#include <regex.h>

struct name_pattern {
    const char *text;
    regex_t expression;
    bool has_expression;
    bool is_label;            // so it matches nothing else
    struct id_list functions; // whose label it is, as the resolver numbers them
};

// False, with the reason, if it can be neither a name nor an expression.
bool name_pattern_check(const char *text, struct error *err);
// Whether only a profile's labels can tell what it means.
bool name_pattern_may_be_label(const char *text);

// `text` is borrowed.
struct name_pattern name_pattern_make(const char *text);
void name_pattern_free(struct name_pattern *pattern);
void name_pattern_find_label(struct name_pattern *pattern, const struct profile *profile);

// An expression sees the name that is shown, so that a template argument does not match by
// surprise. Folded code answers to each of its names.
bool name_pattern_matches(const struct name_pattern *pattern,
                          const struct symbol_function *function, bool full_names);
bool name_pattern_matches_marker(const struct name_pattern *pattern, const char *name);

#endif
