// How far sampling alone may set apart two measurements of the same thing.
#ifndef PROFILE_NOISE_H
#define PROFILE_NOISE_H

#include <math.h>
#include <stdint.h>

// A diff has hundreds of rows, and at two standard deviations one in twenty would cry wolf.
#define NOISE_DEVIATIONS 3.0

// `variance` is the sum of the two sides'.
static inline uint64_t noise_of_difference(double variance, uint64_t period)
{
    // No samples is no proof of nothing, so there is always one sample's worth of doubt.
    double doubt = period > 1 ? (double)period * (double)period : 0;
    double noise = NOISE_DEVIATIONS * sqrt(variance + doubt);
    return noise < (double)INT64_MAX ? (uint64_t)noise : INT64_MAX;
}

#endif
