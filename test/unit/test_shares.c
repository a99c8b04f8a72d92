#include "base/units.h"
#include "random.h"
#include "recording/time_range.h"
#include "recording/wall_batch.h"
#include "recording/weights.h"
#include "unit.h"

#define TICK_NS (4 * NS_PER_MS)

enum {
    MOST_SAMPLES = 400
};

// One process, all of whose threads have one start routine.
static struct catalog catalog;
static struct weights weights;
static struct scales scales;

static struct {
    uint32_t thread;
    struct weighing weighing;
    uint64_t share;
} taken[MOST_SAMPLES];
static size_t taken_count;

static void begin(size_t threads)
{
    struct process_record record = {
        .flags = PROCESS_KEEPS_BOOKS, .requested_hz = 250, .tick_hz = 250};
    array_push(&catalog.images, (struct image){.record = record});
    array_extend_to(&catalog.threads, threads);
    array_extend_to(&catalog.routines, 1);
}

static size_t tick(uint32_t thread, uint64_t gap_ns, unsigned flags)
{
    struct sample sample = {.weight = gap_ns, .flags = (uint16_t)(SAMPLE_UPDATE_STATS | flags)};
    taken[taken_count].thread = thread;
    taken[taken_count].weighing =
        weights_add(&weights, &catalog.images.items->record, thread, &sample);
    return taken_count++;
}

// Returns the sum of the shares.
static uint64_t share_out(void)
{
    uint64_t sum = 0;
    scales_restart(&scales);
    for (size_t i = 0; i < taken_count; i++)
        sum += taken[i].share = scales_apply(&scales, taken[i].thread, taken[i].weighing.pool,
                                             taken[i].weighing.weight);
    return sum;
}

static uint64_t finish(void)
{
    scales_init(&scales, &weights, &catalog);
    return share_out();
}

TEST_LOOP(a_divider_loses_nothing_and_is_off_by_less_than_one, 20)
{
    uint64_t seed = (uint64_t)_i + 1, parts[50], sum = 0;
    struct divider divider = {.total = random_next(&seed) >> 24};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        divider.parts += parts[i] = 1 + random_below(&seed, 1ULL << 30);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        uint64_t share = divider_take(&divider, parts[i]);
        double exact = (double)divider.total * share_of(parts[i], divider.parts);
        ck_assert_double_eq_tol((double)share, exact, 1.001);
        sum += share;
    }
    ck_assert_uint_eq(sum, divider.total);
}

TEST(ticks_after_long_and_short_gaps_weigh_the_same)
{
    begin(1);
    for (int i = 0; i < 50; i++) {
        tick(0, TICK_NS / 4, 0);
        tick(0, 2 * TICK_NS, 0);
    }
    ck_assert_uint_eq(finish(), 50 * (TICK_NS / 4 + 2 * TICK_NS));
    for (size_t i = 0; i < taken_count; i++)
        ck_assert_uint_eq(taken[i].share, (TICK_NS / 4 + 2 * TICK_NS) / 2);
}

TEST(whole_periods_and_measured_samples_keep_their_weights)
{
    begin(1);
    tick(0, TICK_NS / 2, 0);
    size_t whole = tick(0, TICK_NS + 1000, 0), measured = tick(0, 123456, SAMPLE_MEASURED);
    tick(0, 3 * TICK_NS, 0);
    finish();
    ck_assert_uint_eq(taken[whole].share, TICK_NS + 1000);
    ck_assert_uint_eq(taken[measured].share, 123456);
}

TEST(a_thread_with_many_ticks_keeps_its_own_total)
{
    begin(2);
    for (int i = 0; i < 100; i++) {
        tick(0, TICK_NS / 2, 0);
        tick(1, 2 * TICK_NS, 0);
    }
    finish();
    ck_assert_uint_eq(taken[0].share, TICK_NS / 2);
    ck_assert_uint_eq(taken[1].share, 2 * TICK_NS);
}

TEST(short_threads_share_all_the_time_of_their_start_routine)
{
    begin(100);
    for (uint32_t thread = 0; thread < 100; thread++)
        tick(thread, thread % 2 ? NS_PER_MS : 3 * NS_PER_MS, SAMPLE_FIRST_IN_THREAD);
    catalog.routines.items->uncovered_ns = 300 * NS_PER_MS;
    ck_assert_uint_eq(finish(), 500 * NS_PER_MS);
    ck_assert_uint_eq(scales.host_ns, 500 * NS_PER_MS);
    for (size_t i = 0; i < taken_count; i++)
        ck_assert_uint_eq(taken[i].share, 5 * NS_PER_MS);
}

TEST(a_gap_too_long_for_chance_stays_with_its_own_sample)
{
    begin(1);
    size_t usual = tick(0, TICK_NS / 2, 0), blind = tick(0, 100 * TICK_NS, 0);
    finish();
    ck_assert_uint_eq(taken[usual].share, TICK_NS / 2);
    ck_assert_uint_eq(taken[blind].share, 100 * TICK_NS);
    ck_assert_uint_eq(weights.blind_ns, 99 * TICK_NS);
}

TEST(restarted_scales_give_the_same_shares_again)
{
    uint64_t seed = 7;
    begin(5);
    for (int i = 0; i < MOST_SAMPLES; i++)
        tick((uint32_t)random_below(&seed, 5), 1 + random_below(&seed, 3 * TICK_NS), 0);
    uint64_t total = finish(), last = taken[MOST_SAMPLES - 1].share;
    ck_assert_uint_eq(share_out(), total);
    ck_assert_uint_eq(taken[MOST_SAMPLES - 1].share, last);
}

TEST(a_wall_batch_shares_its_running_time_by_count_and_leaves_waits_alone)
{
    struct wall_batch batch = {0};
    wall_batch_add(&batch, (struct timed_sample){.weight = 1000}, TICK_NS);
    wall_batch_add(&batch, (struct timed_sample){.weight = 777}, 0);
    wall_batch_add(&batch, (struct timed_sample){.weight = 8000}, 2 * TICK_NS);
    wall_batch_close(&batch);
    ck_assert_uint_eq(batch.entries.items[0].sample.weight, 3000);
    ck_assert_uint_eq(batch.entries.items[1].sample.weight, 777);
    ck_assert_uint_eq(batch.entries.items[2].sample.weight, 6000);
    array_free(&batch.entries);
}

TEST_LOOP(two_ranges_share_a_sample_of_any_event_without_loss, EVENT_COUNT)
{
    for (uint64_t cut = 1; cut < 40; cut++) {
        struct timed_sample early = {.time_ns = 30, .weight = 20}, late = early;
        bool in_early = time_range_clip((struct time_range){0, cut}, (unsigned)_i, &early);
        bool in_late = time_range_clip((struct time_range){cut, UINT64_MAX}, (unsigned)_i, &late);
        ck_assert_uint_eq(in_early * early.weight + in_late * late.weight, 20);
        bool is_span = sample_events[_i].weight == WEIGHT_SPAN;
        ck_assert_int_eq(in_early && in_late, is_span && cut > 10 && cut < 30);
    }
}
