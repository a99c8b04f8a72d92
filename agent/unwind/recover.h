// The slow ways to get past a frame when a walk does not know a register that it needs.
// Signal-safe. Each returns false rather than guess.
#ifndef UNWIND_RECOVER_H
#define UNWIND_RECOVER_H

#include "arch/arch.h"
#include "unwind/stack.h"

// A sleeping thread's frame pointer, until some frame is found to have saved it.
#define UNKNOWN_FP UINTPTR_MAX

// Where a walk began, or last passed a signal frame.
struct anchor {
    struct registers at;
    bool exact;
    uintptr_t context; // a ucontext_t with all the registers, or 0
};

// Moves `at` to its caller through libunwind. If that takes a register that the walk has not kept,
// it is found by stepping again from the anchor.
bool recover_complex_step(struct stack_reader *stack, const struct anchor *anchor,
                          struct registers *at, bool exact);
// Finds at->fp by looking up the stack for the frame record of the function at at->pc, whose rule
// is `step`.
bool recover_frame_pointer(struct stack_reader *stack, struct registers *at, struct arch_rule step,
                           bool exact);

#endif
