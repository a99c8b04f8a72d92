// Which functions of two dumps are the same one. Addresses and labels do not carry over from one
// build to the next, so functions are paired by their full names, and where a side has several of
// one name, by file and module too.
#ifndef PROFILE_PAIRING_H
#define PROFILE_PAIRING_H

#include "base/intern.h"
#include "base/spread.h"
#include "profile/profile.h"

// The texts last as long as the pairing. They are NULL until a function is added.
struct pair {
    const char *name, *module;
};

struct pairing {
    ARRAY(struct pair) pairs; // numbered in the order first seen

    // The rest is private.
    const struct profile *sides[SIDE_COUNT];
    bool has_several_runs;
    struct interner keys, texts;
    struct interner shared_names; // that several functions of one side have
};

// Each profile has its dump's runs merged, and must outlive the pairing.
void pairing_init(struct pairing *pairing, const struct profile *before,
                  const struct profile *after, size_t run_count);
void pairing_free(struct pairing *pairing);

// The pair of a function of `profile`, which is that of a side or of one of its runs.
uint32_t pairing_number(struct pairing *pairing, enum side side, const struct profile *profile,
                        uint32_t function);
// The same, and the function has a say in the pair's name.
uint32_t pairing_add(struct pairing *pairing, enum side side, const struct profile *profile,
                     uint32_t function);

#endif
