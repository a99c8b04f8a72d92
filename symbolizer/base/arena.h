// Many small allocations that never move and are freed together. A zeroed arena is empty.
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/memory.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left, block_size;
};

// `count` zeroed elements, aligned to 8 bytes.
void *arena_alloc(struct arena *arena, size_t count, size_t size) NEVER_NULL;
// A copy with a NUL after it.
void *arena_copy(struct arena *arena, const void *data, size_t size) NEVER_NULL;
char *arena_strdup(struct arena *arena, const char *text) NEVER_NULL;
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
// Leaves it empty and usable.
void arena_free(struct arena *arena);

#endif
