// Finds the paths that may belong to a dump's name. Only their headers can tell whether they do.
#ifndef DUMP_NAMES_H
#define DUMP_NAMES_H

#include "base/intern.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// Owns its paths. They are sorted with numbers in numeric order.
struct path_list {
    char **items;
    size_t count, capacity;
};

// Lists each directory once, however many names in it are asked about. A zeroed one is empty.
struct sibling_index {
    struct interner directories, names;
    ARRAY(struct path_list) siblings; // by the number of a name
};

// NAME.uid-N, NAME.000001 and NAME.000001.uid-N. The list stays the index's.
struct path_list sibling_index_find(struct sibling_index *index, const char *name);
// Leaves it empty and usable.
void sibling_index_free(struct sibling_index *index);

// Whether the name has %p, and is no file's own.
bool dump_name_is_pattern(const char *name);
// The paths with a number for each %p.
struct path_list dump_pattern_paths(const char *name);
// The path with this number for each %p; to be freed.
char *dump_path_of_process(const char *name, pid_t pid);
void path_list_free(struct path_list *list);

#endif
