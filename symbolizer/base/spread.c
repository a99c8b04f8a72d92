#include "base/spread.h"

#include "base/array.h"

enum {
    RUNS_PER_SET_ASIDE = 5,
    PAIRS_PER_SET_ASIDE = 10, // at each end
    MOST_FREEDOM = 200,       // more changes the critical value by less than 1%
    BISECTIONS = 40,
};

// The chance that |t| is below sqrt(freedom) * tan(angle): the integral of cos^(freedom - 1) up to
// the angle, as a share of that up to a right angle. Integrating by parts lowers the power by two.
static double central_chance(double angle, size_t freedom)
{
    bool is_odd = freedom % 2;
    double chance = is_odd ? angle / M_PI_2 : sin(angle), whole = is_odd ? M_PI_2 : 1;
    for (size_t power = is_odd ? 2 : 3; power < freedom; power += 2) {
        whole *= (double)(power - 1) / (double)power;
        chance += pow(cos(angle), (double)(power - 1)) * sin(angle) / (double)power / whole;
    }
    return chance;
}

double spread_critical_value(size_t freedom)
{
    static double known[MOST_FREEDOM + 1];
    freedom = freedom < 1 ? 1 : freedom < MOST_FREEDOM ? freedom : MOST_FREEDOM;
    if (known[freedom] == 0) {
        double low = 0, high = M_PI_2;
        for (int i = 0; i < BISECTIONS; i++) {
            double middle = (low + high) / 2;
            *(central_chance(middle, freedom) < 1 - 2 * SPREAD_RISK ? &low : &high) = middle;
        }
        known[freedom] = sqrt((double)freedom) * tan(high);
    }
    return known[freedom];
}

static size_t kept_of(size_t runs)
{
    return runs - runs / RUNS_PER_SET_ASIDE;
}

static size_t fewer_of(const size_t *runs)
{
    return runs[SIDE_OLD] < runs[SIDE_NEW] ? runs[SIDE_OLD] : runs[SIDE_NEW];
}

static size_t first_run(const struct spread_plan *plan, enum side side)
{
    return side == SIDE_NEW ? plan->runs[SIDE_OLD] : 0;
}

static int compare_keys(const void *a, const void *b, void *context)
{
    const double *keys = context;
    size_t x = *(const size_t *)a, y = *(const size_t *)b;
    return keys[x] != keys[y] ? COMPARE(keys[x], keys[y]) : COMPARE(x, y);
}

// Ranks a side's runs by `keys`, and sets aside the `low` first and the `high` last.
static void trim(struct spread_plan *plan, enum side side, const double *keys, size_t low,
                 size_t high)
{
    size_t count = plan->runs[side], first = first_run(plan, side), last = count - high - 1;
    size_t *order = mem_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_keys, (void *)keys);
    for (size_t i = 0; i < count; i++)
        plan->stand_ins[first + order[i]] = first + order[i < low ? low : i > last ? last : i];
    plan->kept[side] = count - low - high;
    free(order);
}

static struct spread_plan empty_plan(const size_t *runs, bool is_paired)
{
    return (struct spread_plan){
        .runs = {runs[SIDE_OLD], runs[SIDE_NEW]},
        .is_paired = is_paired,
        .stand_ins = mem_alloc(runs[SIDE_OLD] + runs[SIDE_NEW], sizeof(size_t)),
    };
}

static void try_pairs(struct spread_plan *best, const double *totals, size_t set_aside)
{
    struct spread_plan plan = empty_plan(best->runs, true);
    size_t pairs = plan.runs[SIDE_OLD];
    double *slopes = mem_alloc(pairs, sizeof *slopes);
    for (size_t i = 0; i < pairs; i++)
        slopes[i] = atan2(totals[pairs + i], totals[i]); // ranks as the ratio does, even with a 0
    for (enum side side = 0; side < SIDE_COUNT; side++)
        trim(&plan, side, slopes, set_aside, set_aside);
    free(slopes);
    if (spread_of(&plan, totals, 0).noise < spread_of(best, totals, 0).noise) {
        spread_plan_free(best);
        *best = plan;
    } else {
        spread_plan_free(&plan);
    }
}

void spread_plan_init(struct spread_plan *plan, const size_t runs[SIDE_COUNT], const double *totals,
                      bool alternates)
{
    *plan = empty_plan(runs, false);
    // Setting runs aside lowers a side's figure, so both sides must give up the same share.
    size_t fewer = fewer_of(runs), slow = fewer - kept_of(fewer);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        trim(plan, side, totals + first_run(plan, side), 0,
             (runs[side] * slow + fewer / 2) / fewer);
    if (!alternates || runs[SIDE_OLD] != runs[SIDE_NEW] || fewer == 1)
        return;
    try_pairs(plan, totals, 0);
    try_pairs(plan, totals, (fewer + PAIRS_PER_SET_ASIDE / 2) / PAIRS_PER_SET_ASIDE);
}

void spread_plan_free(struct spread_plan *plan)
{
    free(plan->stand_ins);
    plan->stand_ins = NULL;
}

// Sums up deviations as they come, without the cancellation of a sum of squares.
struct moments {
    double count, mean, squares;
};

static void add_value(struct moments *moments, double value)
{
    double deviation = value - moments->mean;
    moments->mean += deviation / ++moments->count;
    moments->squares += deviation * (value - moments->mean);
}

// `least` is the least variance to believe of one value.
static double variance_of_mean(const struct moments *moments, size_t kept, double least)
{
    return kept > 1 ? fmax(moments->squares / (double)(kept - 1), least) / (double)kept : 0;
}

static void set_noise(struct spread *spread, double variance, size_t freedom)
{
    spread->freedom = freedom;
    spread->noise = spread_critical_value(freedom) * sqrt(variance);
}

static void find_unpaired_noise(struct spread *spread, const size_t *kept, const double *variances)
{
    if (kept[SIDE_OLD] == 1 || kept[SIDE_NEW] == 1) {
        // The lone run is taken to vary as the others do.
        enum side many = kept[SIDE_OLD] == 1 ? SIDE_NEW : SIDE_OLD;
        set_noise(spread, variances[many] * (double)(kept[many] + 1), kept[many] - 1);
        return;
    }
    double sum = 0, doubt = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        sum += variances[side];
        doubt += variances[side] * variances[side] / (double)(kept[side] - 1);
    }
    // Welch's degrees of freedom, rounded down but not for an error of rounding.
    set_noise(spread, sum, doubt > 0 ? (size_t)(sum * sum / doubt + 1e-6) : 1);
}

// That of the mean difference within a pair, with each side counted in its own unit.
static double paired_variance(const struct spread_plan *plan, const double *values,
                              const double *units, double rounding)
{
    size_t pairs = plan->runs[SIDE_OLD];
    double old_unit = units[SIDE_OLD], new_unit = units[SIDE_NEW];
    struct moments differences = {0};
    for (size_t i = 0; i < pairs; i++)
        add_value(&differences, values[plan->stand_ins[pairs + i]] / new_unit -
                                    values[plan->stand_ins[i]] / old_unit);
    return variance_of_mean(&differences, plan->kept[SIDE_OLD],
                            rounding / (old_unit * old_unit) + rounding / (new_unit * new_unit));
}

// A change can be steady as an amount or, where the machine's speed varies, as a ratio.
static void find_paired_noise(struct spread *spread, const struct spread_plan *plan,
                              const double *values, double rounding)
{
    set_noise(spread, paired_variance(plan, values, (double[]){1, 1}, rounding),
              plan->kept[SIDE_OLD] - 1);
    double old = spread->typical[SIDE_OLD], new = spread->typical[SIDE_NEW];
    if (old == 0 || new == 0)
        return;
    double noise_of_logarithm = spread_critical_value(spread->freedom) *
                                sqrt(paired_variance(plan, values, spread->typical, rounding));
    // From the smaller side, so that swapping the sides changes no verdict.
    spread->noise = fmin(spread->noise, fmin(old, new) * expm1(noise_of_logarithm));
}

struct spread spread_of(const struct spread_plan *plan, const double *values, double step)
{
    struct spread spread = {0};
    double variances[SIDE_COUNT], rounding = step * step / 12;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct moments moments = {0};
        for (size_t i = 0, run = first_run(plan, side); i < plan->runs[side]; i++, run++) {
            add_value(&moments, values[plan->stand_ins[run]]);
            spread.typical[side] += plan->stand_ins[run] == run ? values[run] : 0;
        }
        spread.typical[side] /= (double)plan->kept[side];
        variances[side] = variance_of_mean(&moments, plan->kept[side], rounding);
    }
    if (plan->is_paired)
        find_paired_noise(&spread, plan, values, rounding);
    else
        find_unpaired_noise(&spread, plan->kept, variances);
    return spread;
}

size_t spread_runs_needed(const struct spread_plan *plan, const struct spread *spread,
                          double wanted, size_t most)
{
    const size_t *runs = plan->runs;
    double error = spread->noise / spread_critical_value(spread->freedom);
    // That of one pair of runs.
    double variance = error * error * 2 / (1 / (double)runs[SIDE_OLD] + 1 / (double)runs[SIDE_NEW]);
    for (size_t count = fewer_of(runs) + 1; count <= most; count++) {
        size_t freedom = (kept_of(count) - 1) * (plan->is_paired ? 1 : 2);
        if (spread_critical_value(freedom) * sqrt(variance / (double)count) < wanted)
            return count;
    }
    return 0;
}
