// Finds the paths that may belong to a dump's name. Only their headers can tell whether they do.
#ifndef DUMP_NAMES_H
#define DUMP_NAMES_H

#include <stdbool.h>
#include <stddef.h>

// Owns its paths. They are sorted with numbers in numeric order.
struct path_list {
    char **items;
    size_t count, capacity;
};

// NAME.uid-N, NAME.000001 and NAME.000001.uid-N.
struct path_list dump_sibling_paths(const char *name);
// Whether the name has %p, and is no file's own.
bool dump_name_is_pattern(const char *name);
// The paths with a number for each %p.
struct path_list dump_pattern_paths(const char *name);
void path_list_free(struct path_list *list);

#endif
