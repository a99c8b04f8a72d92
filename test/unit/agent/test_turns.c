#include "os/clock.h"
#include "store/turns.h"
#include "unit.h"

#define TICK (4 * MILLISECOND)
#define US MICROSECOND

// A thread that spins and works in turn. With a period of 0, both take a random time.
struct loop {
    uint64_t period, phase, work, read_ns;
    uint64_t pause_period;
    uint64_t pause_ns; // off the CPU, unless it is as brief as an interrupt
};

struct run {
    struct laps laps;
    struct turns turns;
    uint64_t now, next_tick, lost_ns;
    bool is_working;
    uint16_t readings; // a bit for each tick that found it spinning
    unsigned verdicts[TURNS_IN_STEP + 1];
    unsigned first_suspicion; // in ticks
};

static void pass(struct run *run, uint64_t ns)
{
    for (run->now += ns; run->now >= run->next_tick; run->next_tick += TICK) {
        struct stretch stretch = {
            .ran_ns = TICK - run->lost_ns, .has_all_laps = true, .was_seen_reading = run->readings};
        run->readings = (uint16_t)(run->readings << 1 | !run->is_working);
        enum turn_verdict verdict = turns_see_tick(&run->turns, &run->laps, stretch, TICK);
        if (verdict >= TURNS_SUSPECT && !run->first_suspicion)
            run->first_suspicion = (unsigned)(run->next_tick / TICK);
        run->verdicts[verdict]++;
        run->laps.resumed = run->next_tick;
        run->lost_ns = 0;
    }
}

static struct run play(struct loop loop, unsigned ticks)
{
    struct run run = {.now = loop.period, .next_tick = (loop.period / TICK + 1) * TICK};
    uint64_t seed = 1, next_pause = loop.pause_period ? loop.pause_period / 3 : UINT64_MAX;
    uint32_t reads_left = 1;
    while (run.now < ticks * TICK) {
        uint64_t turn = loop.period
                            ? ((run.now - loop.phase) / loop.period + 1) * loop.period + loop.phase
                            : run.now + random_next(&seed) % MILLISECOND;
        for (; run.now < turn; pass(&run, loop.read_ns)) {
            if (--reads_left == 0)
                reads_left = laps_end(&run.laps, run.now, TICK);
            while (run.now > next_pause + loop.read_ns && loop.pause_period)
                next_pause += loop.pause_period;
            if (run.now >= next_pause) {
                run.lost_ns += loop.pause_ns > 150 * US ? loop.pause_ns : 0;
                pass(&run, loop.pause_ns);
                next_pause += loop.pause_period;
            }
        }
        uint64_t spread = loop.period ? loop.work / 20 : loop.work;
        run.is_working = true;
        pass(&run, loop.work + random_next(&seed) % (spread + 1));
        run.is_working = false;
    }
    return run;
}

static bool is_ever_in_step(struct loop loop, unsigned ticks)
{
    return play(loop, ticks).verdicts[TURNS_IN_STEP];
}

TEST(a_round_period_is_in_step_at_any_phase_and_however_slowly_it_spins)
{
    const uint64_t periods[] = {250 * US, 500 * US,         MILLISECOND,      2500 * US,
                                TICK,     10 * MILLISECOND, 16 * MILLISECOND, SECOND / 60};
    const uint64_t reads[] = {50, 800, 7 * US};
    for (size_t i = 0; i < sizeof periods / sizeof *periods; i++) {
        for (unsigned j = 0; j < 12; j++) {
            struct loop loop = {periods[i], periods[i] * j / 13, periods[i] / 2, reads[j % 3], 0,
                                0};
            struct run run = play(loop, 300);
            ck_assert_msg(run.verdicts[TURNS_IN_STEP] > 10 * run.verdicts[TURNS_SCATTERED],
                          "period %lu, phase %lu", loop.period, loop.phase);
        }
    }
}

TEST(brief_work_is_in_step_if_the_ticks_find_nothing_else)
{
    ck_assert(is_ever_in_step((struct loop){MILLISECOND, 950 * US, 90 * US, 25, 0, 0}, 300));
}

TEST(perf_is_called_within_a_few_ticks)
{
    unsigned ticks = play((struct loop){MILLISECOND, 0, 600 * US, 50, 0, 0}, 50).first_suspicion;
    ck_assert(ticks > 0 && ticks < 10);
}

TEST(a_period_that_drifts_through_the_tick_is_not)
{
    const uint64_t periods[] = {997 * US, 1061 * US, 2345 * US, 7310 * US, 10370 * US};
    for (size_t i = 0; i < sizeof periods / sizeof *periods; i++)
        ck_assert(!is_ever_in_step((struct loop){periods[i], 0, periods[i] / 2, 200, 0, 0}, 3000));
}

TEST(nor_is_work_so_long_that_ticks_meet_it_at_many_points)
{
    ck_assert(
        !is_ever_in_step((struct loop){200 * MILLISECOND, 0, 150 * MILLISECOND, 200, 0, 0}, 3000));
}

TEST(nor_are_turns_at_random)
{
    ck_assert(!is_ever_in_step((struct loop){.work = 200 * US, .read_ns = 2 * US}, 30000));
    ck_assert(!is_ever_in_step((struct loop){.work = 9 * MILLISECOND, .read_ns = 2 * US}, 30000));
}

TEST(nor_is_steady_work_that_reads_the_clock_now_and_then)
{
    for (uint64_t gap = 7 * US; gap < 400 * US; gap += gap / 8)
        ck_assert_msg(!is_ever_in_step((struct loop){.read_ns = gap}, 1000), "every %lu ns", gap);
}

TEST(losing_the_cpu_on_a_round_period_is_no_turn)
{
    ck_assert(!is_ever_in_step(
        (struct loop){.read_ns = 200, .pause_period = 2 * MILLISECOND, .pause_ns = 200 * US},
        1000));
}

TEST(nor_are_interrupts_on_a_round_period)
{
    struct loop loop = {.read_ns = 200, .pause_period = MILLISECOND, .pause_ns = 100 * US};
    ck_assert(!is_ever_in_step(loop, 1000));
    loop.work = 300 * US;
    ck_assert(!is_ever_in_step(loop, 1000));
}

TEST(laps_of_fast_reads_are_long_and_so_cost_little)
{
    struct run run = play((struct loop){.read_ns = 20}, 2);
    ck_assert_uint_eq(run.laps.reads, LAP_MOST_READS);
}
