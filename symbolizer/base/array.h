// Growable arrays. A zeroed one is empty; growing moves the items. The macros evaluate their first
// argument more than once.
//
//     ARRAY(struct row) rows = {0};
//     array_push(&rows, ((struct row){.total = 1}));
//     array_free(&rows);
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include "base/memory.h"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression)
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

// Makes room for `wanted` items in all.
#define array_reserve(array, wanted)                                                        \
    ((wanted) > (array)->capacity                                                           \
         ? (void)((array)->items = array_grow((array)->items, &(array)->capacity, (wanted), \
                                              sizeof *(array)->items))                      \
         : (void)0)

// `item` must not read the array itself.
#define array_push(array, item) \
    (array_reserve(array, (array)->count + 1), (void)((array)->items[(array)->count++] = (item)))

// Adds zeroed items until there are at least `wanted`.
#define array_extend_to(array, wanted) \
    (array_reserve(array, wanted),     \
     array_zero_to((array)->items, &(array)->count, (wanted), sizeof *(array)->items))

// Adding even 0 to the NULL of an empty array is undefined.
#define array_end(array) ((array)->count ? (array)->items + (array)->count : (array)->items)

#define array_sort(array, compare)                                                           \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) \
                    : (void)0)

#define array_free(array)                                 \
    (free((void *)(array)->items), (array)->items = NULL, \
     (void)((array)->count = (array)->capacity = 0))
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression)

// -1, 0 or 1, for sorting.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) NEVER_NULL;
void array_zero_to(void *items, size_t *count, size_t wanted, size_t item_size);

#endif
