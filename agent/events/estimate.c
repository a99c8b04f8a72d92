#include "events/estimate.h"

#include "os/clock.h"

#define LN_2 0.6931471805599453

// libm is not worth loading into every process for these two.
static double natural_log(uint64_t x)
{
    int exponent = 63 - __builtin_clzll(x);
    double mantissa = (double)x / (double)(1ULL << exponent);
    double ratio = (mantissa - 1) / (mantissa + 1), power = ratio, sum = 0;
    for (int n = 1; n < 20; n += 2) {
        sum += power / n;
        power *= ratio * ratio;
    }
    return 2 * sum + exponent * LN_2;
}

static double exp_minus_one(double x)
{
    double term = x, sum = 0;
    for (int n = 2; term > sum * 1e-12; n++) {
        sum += term;
        term *= x / n;
    }
    return sum;
}

// Exponential intervals make every byte equally likely to be picked, whatever came before it.
uint64_t estimate_draw_interval(uint64_t *state, uint64_t interval)
{
    enum {
        BITS = 48
    };
    uint64_t uniform = (random_next(state) >> (64 - BITS)) | 1;
    return (uint64_t)((BITS * LN_2 - natural_log(uniform)) * (double)interval) + 1;
}

// The size divided by its chance of being picked, which is 1 - exp(-size / interval).
uint64_t estimate_bytes(uint64_t size, uint64_t interval)
{
    if (interval == 1 || size == 0 || size / interval >= 24)
        return size;
    double grown = exp_minus_one((double)size / (double)interval);
    return size + (uint64_t)((double)size / grown + 0.5);
}
