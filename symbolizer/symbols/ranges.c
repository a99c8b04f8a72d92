#include "symbols/ranges.h"

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
    if (start < end)
        array_push(ranges, ((struct range){start, end, value}));
}

static int compare_starts(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

// Most indexes are one function's inlined calls: few, and nearly in order.
void ranges_sort(struct ranges *ranges)
{
    const size_t few = 128;
    if (ranges->count > few) {
        array_sort(ranges, compare_starts);
        return;
    }
    for (size_t i = 1; i < ranges->count; i++) {
        struct range range = ranges->items[i];
        size_t at = i;
        for (; at && ranges->items[at - 1].start > range.start; at--)
            ranges->items[at] = ranges->items[at - 1];
        ranges->items[at] = range;
    }
}

static bool is_disjoint_and_sorted(const struct ranges *ranges)
{
    for (size_t i = 1; i < ranges->count; i++)
        if (ranges->items[i].start < ranges->items[i - 1].end)
            return false;
    return true;
}

// The heap keeps the greatest value first.
static void heap_push(struct ranges *heap, struct range range)
{
    array_push(heap, range);
    size_t at = heap->count - 1;
    for (; at && heap->items[(at - 1) / 2].value < range.value; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = range;
}

static void heap_pop(struct ranges *heap)
{
    struct range last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && heap->items[child + 1].value > heap->items[child].value)
            child++;
        if (heap->items[child].value <= last.value)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
}

// Sweeps upwards, holding the ranges that have begun.
static struct ranges flatten(const struct ranges *sorted)
{
    struct ranges flat = {0}, open = {0};
    uint64_t position = 0;
    for (size_t next = 0; next < sorted->count || open.count;) {
        if (!open.count) {
            position = sorted->items[next].start;
            heap_push(&open, sorted->items[next++]);
        }
        while (next < sorted->count && sorted->items[next].start == position)
            heap_push(&open, sorted->items[next++]);
        uint64_t end = open.items[0].end;
        if (next < sorted->count && sorted->items[next].start < end)
            end = sorted->items[next].start;
        ranges_add(&flat, position, end, open.items[0].value);
        position = end;
        while (open.count && open.items[0].end <= position)
            heap_pop(&open);
    }
    array_free(&open);
    return flat;
}

void ranges_finish(struct ranges *ranges)
{
    if (is_disjoint_and_sorted(ranges))
        return;
    ranges_sort(ranges);
    struct ranges flat = flatten(ranges);
    array_free(ranges);
    *ranges = flat;
}

const struct range *ranges_before(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &ranges->items[low - 1] : NULL;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    const struct range *range = ranges_before(ranges, address);
    return range && address < range->end ? range : NULL;
}
