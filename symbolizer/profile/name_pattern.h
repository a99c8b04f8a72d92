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

// A zeroed one is empty.
struct name_patterns {
    struct name_pattern *items;
    size_t count, capacity;
};

// The texts are borrowed. `labelled` has the labels that they may be, or is NULL.
void name_patterns_add(struct name_patterns *patterns, const struct text_list *texts,
                       const struct profile *labelled);
void name_patterns_free(struct name_patterns *patterns);

// An expression sees the name that is shown, so that a template argument does not match by
// surprise. Folded code answers to each of its names.
bool name_pattern_matches(const struct name_pattern *pattern,
                          const struct symbol_function *function, bool full_names);
bool name_pattern_matches_marker(const struct name_pattern *pattern, const char *name);

#endif
