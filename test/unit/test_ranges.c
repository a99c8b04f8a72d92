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

TEST_LOOP(layers_give_the_latest_range_and_stay_few, 5)
{
    uint64_t state = (uint64_t)_i, painted[SPACE] = {0};
    struct range_layers layers = {0};
    size_t wrong = 0, most_layers = 0;
    for (uint64_t value = 1; value <= 500; value++) {
        uint64_t start = next_random(&state, SPACE - 20), end = start + next_random(&state, 20);
        ranges_add(&layers.added, start, end, value);
        for (uint64_t at = start; at < end; at++)
            painted[at] = value;
        if (next_random(&state, (uint64_t)_i + 1))
            continue;
        range_layers_finish(&layers);
        most_layers = layers.finished.count > most_layers ? layers.finished.count : most_layers;
        for (uint64_t at = 0; at < SPACE; at++) {
            const struct range *range = range_layers_find(&layers, at);
            wrong += (range ? range->value : 0) != painted[at];
        }
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_le(most_layers, 10);
    range_layers_free(&layers);
}
