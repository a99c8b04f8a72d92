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
