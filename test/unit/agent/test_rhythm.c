#include "os/clock.h"
#include "store/rhythm.h"
#include "unit.h"

#define TICK (4 * MILLISECOND)

static unsigned wakes_until_alike(uint64_t period, uint64_t jitter, unsigned most)
{
    struct rhythm rhythm = {0};
    uint64_t seed = 1;
    unsigned wakes = 1;
    while (wakes < most &&
           !rhythm_wakes_alike(&rhythm, wakes * period + random_next(&seed) % jitter, TICK))
        wakes++;
    return wakes;
}

TEST(wakes_on_a_round_period_are_soon_alike)
{
    const uint64_t periods[] = {500 * MICROSECOND, MILLISECOND, 2500 * MICROSECOND, SECOND / 100,
                                SECOND / 60};
    for (size_t i = 0; i < sizeof periods / sizeof *periods; i++)
        ck_assert_uint_lt(wakes_until_alike(periods[i], 50 * MICROSECOND, 1000), 40);
}

TEST(wakes_at_random_are_not)
{
    ck_assert_uint_eq(wakes_until_alike(2 * TICK, TICK, 100000), 100000);
}

TEST(calls_that_do_not_wait_are_no_wakes)
{
    ck_assert_uint_eq(wakes_until_alike(MICROSECOND, 1, 100000), 100000);
}

TEST(a_pattern_of_hits_is_noticed_only_once_it_has_repeated)
{
    struct rhythm rhythm = {0};
    uint64_t now = 0;
    unsigned hits = 1;
    // A period of 10 ms is met after two ticks and after three, in turn.
    while (hits < 100 && !rhythm_repeats(&rhythm, now += (2 + hits % 2) * TICK, 1, TICK))
        hits++;
    ck_assert_uint_eq(hits, 10);
}

TEST(hits_are_uneven_only_far_from_the_cpu_time)
{
    const uint64_t gaps[] = {TICK / 2, TICK * 9 / 10, TICK * 11 / 10, 2 * TICK};
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++) {
        struct rhythm rhythm = {0};
        bool was_uneven = false;
        for (unsigned hit = 0; hit < 1000; hit++)
            was_uneven |= rhythm_is_uneven(&rhythm, gaps[i], TICK);
        ck_assert_int_eq(was_uneven, i == 0 || i == 3);
    }
}
