// Finds what a mistyped name was meant to be.
//
//     struct nearest nearest = {.typed = name};
//     for (...)
//         nearest_consider(&nearest, candidate);
//     if (nearest.best) ...
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

#include <stddef.h>

struct nearest {
    const char *typed;
    const char *best; // one of the candidates; NULL while none is a plausible slip
    size_t cost;
};

// Plausible are a few edits, ignoring case, and a candidate that contains what was typed.
void nearest_consider(struct nearest *nearest, const char *candidate);

#endif
