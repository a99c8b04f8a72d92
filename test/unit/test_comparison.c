#include "unit.h"
#include "views/comparison.h"

enum {
    PERIOD = 4000000,
    RUN_SAMPLES = 2000,
    TRIALS = 1000,
};

static double next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (double)(state >> 11) / (double)(1ULL << 53);
}

// What a run shows for a function that truly has this share.
static struct amount sample_function(double share)
{
    struct amount amount = {0};
    for (int i = 0; i < RUN_SAMPLES; i++)
        if (next_random() < share)
            amount_add(&amount, &(struct amount){PERIOD, 1, 0, (double)PERIOD * PERIOD, 0});
    return amount;
}

static int count_real_changes(double share_before, double share_after)
{
    int count = 0;
    for (int i = 0; i < TRIALS; i++) {
        struct change change = {sample_function(share_before), sample_function(share_after), 0};
        change.noise = sampling_noise(&change.before, &change.after, PERIOD);
        count += change_is_real(&change);
    }
    return count;
}

static const double shares[] = {0.001, 0.01, 0.1, 0.5};

// Three standard deviations leave 2.7 in a thousand; more than 10 would be a chance of 1 in 10,000.
TEST_LOOP(an_unchanged_function_is_rarely_called_changed, COUNT_OF(shares))
{
    ck_assert_int_le(count_real_changes(shares[_i], shares[_i]), 10);
}

// 200 samples against 100 is nearly six standard deviations.
TEST(a_halved_function_is_nearly_always_found)
{
    ck_assert_int_ge(count_real_changes(0.1, 0.05), 990);
}

TEST(time_without_samples_is_not_taken_for_exact)
{
    struct amount before = {.weight = 1000}, after = {.weight = 2000};
    ck_assert_uint_eq(sampling_noise(&before, &after, PERIOD), 3 * PERIOD);
}
