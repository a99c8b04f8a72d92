#include "symbols/overlaps.h"

// A range goes into cells of about its own size, so into three at most.
void overlaps_add(struct overlaps *index, uint64_t start, uint64_t end)
{
    uint32_t number = index->count++;
    if (start >= end)
        return;
    unsigned scale = 63 - (unsigned)__builtin_clzll(end - start);
    index->used_scales |= 1ULL << scale;
    for (uint64_t cell = start >> scale; cell <= (end - 1) >> scale; cell++) {
        uint64_t *latest = map_at(&index->latest, cell, scale);
        array_push(&index->entries, ((struct overlap){start, end, number, (uint32_t)*latest}));
        *latest = index->entries.count;
    }
}

static int compare_backwards(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)b, *(const uint32_t *)a);
}

void overlaps_find(const struct overlaps *index, uint64_t address, struct id_list *ret)
{
    ret->count = 0;
    for (uint64_t left = index->used_scales; left; left &= left - 1) {
        unsigned scale = (unsigned)__builtin_ctzll(left);
        const uint64_t *latest = map_find(&index->latest, address >> scale, scale);
        for (uint64_t next = latest ? *latest : 0; next;) {
            const struct overlap *entry = &index->entries.items[next - 1];
            if (address >= entry->start && address < entry->end)
                array_push(ret, entry->number);
            next = entry->earlier;
        }
    }
    array_sort(ret, compare_backwards);
}

void overlaps_free(struct overlaps *index)
{
    map_free(&index->latest);
    array_free(&index->entries);
}
