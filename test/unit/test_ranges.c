#include "symbols/overlaps.h"
#include "symbols/ranges.h"

#include "unit.h"

enum {
    SPACE = 2000
};

static uint64_t next_random(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (*state >> 33) % limit;
}

TEST_LOOP(greatest_value_wins_wherever_ranges_overlap, 20)
{
    uint64_t state = (uint64_t)_i, painted[SPACE] = {0};
    struct ranges ranges = {0};
    for (uint64_t value = 1; value <= (uint64_t)_i * (uint64_t)_i; value++) {
        uint64_t start = next_random(&state, SPACE - 100), end = start + next_random(&state, 100);
        ranges_add(&ranges, start, end, value);
        for (uint64_t at = start; at < end; at++)
            painted[at] = value;
    }
    ranges_finish(&ranges);
    size_t wrong = 0;
    for (uint64_t at = 0; at < SPACE; at++) {
        const struct range *range = ranges_find(&ranges, at);
        wrong += (range ? range->value : 0) != painted[at];
    }
    ck_assert_uint_eq(wrong, 0);
    array_free(&ranges);
}

TEST_LOOP(overlaps_give_every_range_at_an_address_the_latest_first, 5)
{
    enum {
        COUNT = 300
    };
    uint64_t state = (uint64_t)_i;
    struct range added[COUNT];
    struct overlaps index = {0};
    struct id_list found = {0};
    for (uint32_t count = 1; count <= COUNT; count++) {
        uint64_t start = next_random(&state, SPACE), at = next_random(&state, SPACE);
        added[count - 1] = (struct range){start, start + next_random(&state, 1 + count), 0};
        overlaps_add(&index, start, added[count - 1].end);
        overlaps_find(&index, at, &found);
        size_t matched = 0;
        for (uint32_t number = count; number--;)
            if (at >= added[number].start && at < added[number].end)
                ck_assert(matched < found.count && found.items[matched++] == number);
        ck_assert_uint_eq(matched, found.count);
    }
    array_free(&found);
    overlaps_free(&index);
}
