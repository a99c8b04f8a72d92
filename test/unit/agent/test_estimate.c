#include "unit.h"

#include "events/estimate.h"

#include <math.h>
#include <stddef.h>

enum {
    INTERVAL = 4096,
    SAMPLES = 40000,
};

// Four and a half standard deviations of a sum of that many samples.
#define TOLERANCE (4.5 / sqrt(SAMPLES))

static const uint64_t sizes[] = {1, 48, 1000, INTERVAL, INTERVAL + 1, 20000, 98303, 98304, 3 << 20};

TEST_LOOP(weight_is_the_size_over_its_chance, sizeof sizes / sizeof *sizes)
{
    double size = (double)sizes[_i], chance = -expm1(-size / INTERVAL);
    ck_assert_double_eq_tol((double)estimate_bytes(sizes[_i], INTERVAL), size / chance, 0.51);
}

TEST(weight_is_exact_where_nothing_is_left_to_chance)
{
    ck_assert_uint_eq(estimate_bytes(3, 1), 3);
    ck_assert_uint_eq(estimate_bytes(0, INTERVAL), 0);
    ck_assert_uint_eq(estimate_bytes(UINT64_MAX, INTERVAL), UINT64_MAX);
}

TEST(intervals_are_exponential)
{
    uint64_t state = 1;
    double sum = 0, above_mean = 0;
    for (unsigned i = 0; i < SAMPLES; i++) {
        uint64_t drawn = estimate_draw_interval(&state, INTERVAL);
        sum += (double)drawn;
        above_mean += drawn > INTERVAL;
    }
    ck_assert_double_eq_tol(sum / SAMPLES / INTERVAL, 1, TOLERANCE);
    ck_assert_double_eq_tol(above_mean / SAMPLES, exp(-1), TOLERANCE / 2);
}

// The first two add up to the interval: a fixed one would pick the same allocation every time.
static const struct {
    uint64_t interval, sizes[2];
} patterns[] = {{256, {192, 64}}, {256, {255, 1}}, {2, {1, 3}}, {512, {16, 100000}}};

TEST_LOOP(alternating_sizes_are_estimated_without_bias, sizeof patterns / sizeof *patterns)
{
    uint64_t interval = patterns[_i].interval, state = 2, rounds = 0;
    uint64_t countdown = estimate_draw_interval(&state, interval);
    uint64_t estimated[2] = {0}, samples[2] = {0};
    for (; samples[0] < SAMPLES || samples[1] < SAMPLES; rounds++) {
        for (size_t i = 0; i < 2; i++) {
            uint64_t size = patterns[_i].sizes[i];
            if (size < countdown) {
                countdown -= size;
                continue;
            }
            countdown = estimate_draw_interval(&state, interval);
            estimated[i] += estimate_bytes(size, interval);
            samples[i]++;
        }
    }
    for (size_t i = 0; i < 2; i++) {
        // Weights are whole bytes.
        double rounding = 0.5 / (double)estimate_bytes(patterns[_i].sizes[i], interval);
        double truth = (double)(rounds * patterns[_i].sizes[i]);
        ck_assert_double_eq_tol((double)estimated[i] / truth, 1, TOLERANCE + rounding);
    }
}
