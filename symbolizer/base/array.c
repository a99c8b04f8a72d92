#include "base/array.h"

#include <string.h>

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t doubled = *capacity ? *capacity * 2 : 4;
    *capacity = wanted > doubled ? wanted : doubled;
    return mem_resize(items, *capacity, item_size);
}

void array_zero_to(void *items, size_t *count, size_t wanted, size_t item_size)
{
    if (wanted <= *count)
        return;
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
}
