// What a request needs to be told apart. The rest is summed as it is read, so that memory follows
// the answer and not the dump.
#ifndef RECORDING_NEEDS_H
#define RECORDING_NEEDS_H

#include "recording/selection.h"

// What a sample has beside its stack, and beside its state, which is always kept.
enum trait {
    TRAIT_PROCESS = 1 << 0,
    TRAIT_THREAD = 1 << 1, // brings the process with it
    TRAIT_TAG = 1 << 2,
    TRAIT_VM_TAG = 1 << 3,
    TRAIT_DETAILS = 1 << 4,
    EVERY_TRAIT = (1 << 5) - 1,
};

// A zeroed one needs everything but single samples.
struct needs {
    // In a profile's rows these are 0, and a nameless thread or process stands for all.
    unsigned unused_traits;
    bool only_one_event; // the selection's, or else the default
    // The view shows traits alone. Such a recording gives one profile: see recording_drop_stacks().
    bool no_stacks;
    // Fills each profile's samples and marks. Memory then grows with the number of samples.
    bool samples;
};

static inline bool needs_trait(const struct needs *needs, enum trait trait)
{
    unsigned implying = trait == TRAIT_PROCESS ? TRAIT_PROCESS | TRAIT_THREAD : trait;
    return implying & ~needs->unused_traits;
}

// For a view of one event that shows only these traits.
static inline struct needs needs_only(unsigned traits)
{
    return (struct needs){.unused_traits = EVERY_TRAIT & ~traits, .only_one_event = true};
}

#endif
