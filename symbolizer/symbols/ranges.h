// Finds the range that holds an address. Add all ranges, finish, then look up. Where ranges
// overlap, the greatest value wins. A zeroed index is empty.
#ifndef SYMBOLS_RANGES_H
#define SYMBOLS_RANGES_H

#include "base/array.h"

#include <stdint.h>

struct range {
    uint64_t start, end; // end is exclusive
    uint64_t value;
};

struct ranges {
    struct range *items;
    size_t count, capacity;
};

// An empty range is ignored.
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value);
// Only sorts by start, which is enough for ranges_before().
void ranges_sort(struct ranges *ranges);
// Leaves the items sorted and disjoint, so a range may have been cut into pieces.
void ranges_finish(struct ranges *ranges);
// NULL if no range holds the address.
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
// The last range that starts at or before the address, whether it holds it or not; or NULL.
const struct range *ranges_before(const struct ranges *ranges, uint64_t address);

#endif
