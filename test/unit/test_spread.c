// The gate's error rates, on simulated machines.
#include "random.h"
#include "unit.h"
#include "views/gate.h"

#include <stdio.h>

enum {
    TRIALS = 5000,
    MOST_RUNS = 100,
    LIMIT = 5,
};

// Each figure is a share of the run's time.
struct machine {
    const char *name;
    double jitter;      // a standard deviation, independent for each run
    double drift;       // a standard deviation, which lasts for some ten runs
    double slow_chance; // of a run that takes from 1.2 to 2 times as long
    double jump_chance; // in each third of a run, that the machine picks one of `paces` anew
    double power;       // to find 30% more work with ten runs a side
};

static const struct machine machines[] = {
    {"quiet", .jitter = 0.02, .power = 1},
    {"jitter of 10%", .jitter = 0.10, .power = 0.98},
    {"jitter of 15%", .jitter = 0.15, .power = 0.72},
    {"drift", .jitter = 0.05, .drift = 0.14, .power = 0.999},
    {"slow runs", .jitter = 0.05, .slow_chance = 0.1, .power = 0.94},
    {"all three", .jitter = 0.05, .drift = 0.08, .slow_chance = 0.05, .power = 0.99},
    {"rare jumps", .jitter = 0.015, .jump_chance = 0.1, .power = 0.98},
    {"frequent jumps", .jitter = 0.015, .jump_chance = 0.25, .power = 0.88},
};
static const struct machine *const jittery = &machines[2], *const mixed = &machines[5];

static uint64_t seed = 1;

static double uniform(void)
{
    return ((double)(random_next(&seed) >> 11) + 0.5) / (double)(1ULL << 53);
}

static double normal(void)
{
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

// As measured on a virtual machine whose cores are shared with others.
static double any_pace(void)
{
    static const double paces[] = {0.65, 1, 1, 1, 1, 1, 1.24, 1.24, 1.41, 1.41, 1.41, 1.41, 1.41};
    return paces[random_below(&seed, COUNT_OF(paces))];
}

static double mean_pace(const struct machine *machine, double *pace)
{
    double sum = 0;
    for (int third = 0; third < 3; third++) {
        if (uniform() < machine->jump_chance)
            *pace = any_pace();
        sum += *pace;
    }
    return sum / 3;
}

// The sides take turns for as long as both have runs to make.
static void simulate(const struct machine *machine, const size_t *runs, double work, double *ret)
{
    double drift = normal(), pace = machine->jump_chance > 0 ? any_pace() : 1;
    for (size_t i = 0; i < runs[SIDE_OLD] || i < runs[SIDE_NEW]; i++) {
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            if (i >= runs[side])
                continue;
            drift = 0.9 * drift + sqrt(1 - 0.9 * 0.9) * normal();
            double time = 1e9 * exp(machine->jitter * normal() + machine->drift * drift);
            time *= mean_pace(machine, &pace);
            if (uniform() < machine->slow_chance)
                time *= 1.2 + 0.8 * uniform();
            ret[side == SIDE_NEW ? runs[SIDE_OLD] + i : i] = side == SIDE_NEW ? time * work : time;
        }
    }
}

static struct spread compare(const size_t *runs, const double *values, bool alternates, double step)
{
    struct spread_plan plan;
    spread_plan_init(&plan, runs, values, alternates);
    struct spread spread = spread_of(&plan, values, step);
    spread_plan_free(&plan);
    return spread;
}

static double share_exceeded(const struct machine *machine, size_t old, size_t new, double work)
{
    size_t runs[] = {old, new}, count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double values[2 * MOST_RUNS] = {0};
        simulate(machine, runs, work, values);
        struct spread spread = compare(runs, values, true, 0);
        struct change change = change_of_spread(&spread);
        count += gate_judge(&change, true, LIMIT) == GATE_EXCEEDED;
    }
    printf("%s, %zu runs against %zu, %.0f%% of the work: %.2f%% exceed the limit\n", machine->name,
           old, new, 100 * work, 100.0 * (double)count / TRIALS);
    fflush(stdout);
    return (double)count / TRIALS;
}

static double tolerance(double chance)
{
    return 3 * sqrt(chance * (1 - chance) / TRIALS);
}

// Each of the three plans may take the risk.
static void assert_rarely_exceeded(const struct machine *machine, size_t old, size_t new)
{
    double risk = 3 * SPREAD_RISK;
    ck_assert_double_le(share_exceeded(machine, old, new, 1), risk + tolerance(risk));
}

TEST_LOOP(ten_runs_pass_an_unchanged_program_and_fail_one_with_more_work, COUNT_OF(machines))
{
    assert_rarely_exceeded(&machines[_i], 10, 10);
    double power = machines[_i].power;
    ck_assert_double_ge(share_exceeded(&machines[_i], 10, 10, 1.3), power - tolerance(power));
}

static const size_t run_counts[][SIDE_COUNT] = {{2, 2},  {3, 3},  {5, 5},  {10, 4},
                                                {10, 7}, {1, 10}, {30, 30}};

TEST_LOOP(any_number_of_runs_passes_an_unchanged_program, COUNT_OF(run_counts))
{
    assert_rarely_exceeded(mixed, run_counts[_i][SIDE_OLD], run_counts[_i][SIDE_NEW]);
}

TEST(more_runs_make_up_for_a_noisier_machine)
{
    ck_assert_double_ge(share_exceeded(jittery, 20, 20, 1.3), 0.99 - tolerance(0.99));
}

TEST(the_runs_that_are_advised_bring_the_noise_down_to_what_was_wanted)
{
    size_t runs[] = {10, 10};
    double values[2 * MOST_RUNS], ratios = 0;
    const int rounds = 400;
    const double wanted = 0.15e9;
    for (int round = 0; round < rounds; round++) {
        struct spread_plan plan;
        simulate(jittery, runs, 1, values);
        spread_plan_init(&plan, runs, values, true);
        struct spread spread = spread_of(&plan, values, 0);
        size_t needed = spread_runs_needed(&plan, &spread, wanted, MOST_RUNS);
        spread_plan_free(&plan);
        ck_assert_uint_gt(needed, 10);
        size_t more[] = {needed, needed};
        simulate(jittery, more, 1, values);
        ratios += compare(more, values, true, 0).noise / wanted;
    }
    ck_assert_double_eq_tol(ratios / rounds, 1, 0.15);
}

TEST(critical_values_are_those_of_the_tables)
{
    static const double table[][2] = {{1, 127.321}, {2, 14.089}, {3, 7.453},
                                      {7, 4.029},   {14, 3.326}, {120, 2.860}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        ck_assert_double_eq_tol(spread_critical_value((size_t)table[i][0]), table[i][1], 0.001);
}

TEST(the_slowest_fifth_is_set_aside_in_every_part_of_the_total)
{
    size_t runs[] = {5, 5};
    const double totals[] = {10, 90, 10, 10, 10, 12, 12, 12, 12, 70};
    const double part[] = {8, 1, 4, 4, 4, 6, 6, 6, 6, 60};
    struct spread_plan plan;
    spread_plan_init(&plan, runs, totals, false);
    struct spread whole = spread_of(&plan, totals, 0), of_part = spread_of(&plan, part, 0);
    spread_plan_free(&plan);
    ck_assert(whole.typical[SIDE_OLD] == 10 && whole.typical[SIDE_NEW] == 12 && whole.noise == 0);
    ck_assert(of_part.typical[SIDE_OLD] == 5 && of_part.typical[SIDE_NEW] == 6);
}

TEST(a_drift_cancels_only_if_the_sides_took_turns)
{
    size_t runs[] = {4, 4};
    const double values[] = {100, 150, 200, 250, 110, 161, 209, 260};
    ck_assert_double_lt(compare(runs, values, true, 0).noise, 10);
    ck_assert_double_gt(compare(runs, values, false, 0).noise, 100);
}

TEST(a_pair_in_which_the_speed_jumped_is_set_aside)
{
    size_t runs[] = {6, 6};
    const double values[] = {100, 100, 200, 200, 200, 100, 130, 260, 260, 260, 130, 130};
    struct spread spread = compare(runs, values, true, 0);
    ck_assert_double_eq_tol(spread.typical[SIDE_NEW] / spread.typical[SIDE_OLD], 1.3, 1e-9);
    ck_assert_double_lt(spread.noise, 1e-6);
}

TEST(runs_that_agree_by_chance_do_not_prove_a_change_of_a_sample_or_two)
{
    size_t runs[] = {2, 2};
    const double values[] = {0, 0, 8, 8};
    ck_assert_double_gt(compare(runs, values, true, 4).noise, 8);
    ck_assert_double_eq(compare(runs, values, true, 0).noise, 0);
}
