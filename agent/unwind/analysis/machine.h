// Runs instructions on terms instead of values, so that what it ends with holds for every sample
// that starts at the same address. Signal-safe.
//
// A call changes nothing here: code reads a register after a call only if the callee keeps it, and
// assembly often agrees to keep more than the ABI says.
#ifndef UNWIND_ANALYSIS_MACHINE_H
#define UNWIND_ANALYSIS_MACHINE_H

#include "unwind/recipe.h"

enum {
    MACHINE_MAX_STORES = 96
};

struct machine {
    uintptr_t start;
    struct term registers[ARCH_REGISTER_COUNT];
    struct {
        struct term address, value;
    } stores[MACHINE_MAX_STORES];
    unsigned store_count;
    uint16_t unknowns;
    uintptr_t last_stack_change; // the instruction's address
    bool has_called;
    struct term stale_result; // what the register for results held at the last call
    bool is_lost;             // it has outgrown its room
};

void machine_init(struct machine *machine, uintptr_t start);
void machine_run(struct machine *machine, uintptr_t address, const struct effects *effects);
// What the indirect jump that it has just run goes to.
struct term machine_jump_target(const struct machine *machine);
// Takes that jump for a tail call, and returns as the callee will.
void machine_leave_tail_call(struct machine *machine);
// Once it has returned: the recipe for where it started.
bool machine_recipe_at_start(const struct machine *machine, struct recipe *ret);
// If it started at a function's entry: the recipe for where it is now.
bool machine_recipe_at_end(const struct machine *machine, struct recipe *ret);

#endif
