// Wraps the allocation functions that are not the process's malloc: the names that allocators have
// of their own, such as tc_free and mi_malloc, and those of any second allocator.
#ifndef INTERPOSE_OTHER_ALLOCATORS_H
#define INTERPOSE_OTHER_ALLOCATORS_H

#include <link.h>

// Normal context, under the loader's lock. For this library and all that follow it.
void other_allocators_redirect(const struct link_map *first);

#endif
