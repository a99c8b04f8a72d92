// To learn what a table's row says, libunwind steps over made-up registers and memory. Each value
// names its origin in its high bits, so every result shows how it was computed. Signal-safe.
#ifndef UNWIND_MADE_UP_H
#define UNWIND_MADE_UP_H

#include "unwind/recipe.h"

enum {
    MADE_UP_MAX_LOADS = 48,
    MADE_UP_UNEXPLAINED = ANY_VALUE + 1, // as a term's base
};

struct made_up {
    unsigned variant, load_count;
    uintptr_t loads[MADE_UP_MAX_LOADS]; // their addresses
};

// The two variants, 0 and 1, differ in their values' alignment and in the distances between them.
void made_up_init(struct made_up *made_up, unsigned variant, struct register_file *ret);
// False if the address is a real one.
bool made_up_load(struct made_up *made_up, uintptr_t address, uintptr_t *ret);
void made_up_explain(const struct made_up *made_up, const struct register_file *results,
                     struct recipe *ret);

#endif
