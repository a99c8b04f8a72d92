// The slow ways to get past a frame when a walk does not know a register that it needs.
// Signal-safe. Each returns false rather than guess.
#ifndef UNWIND_RECOVER_H
#define UNWIND_RECOVER_H

#include "unwind/registers.h"
#include "unwind/stack.h"

// The last frame of a walk at which all registers were known, or else its first.
struct anchor {
    struct registers at;
    bool exact;
    uintptr_t context;        // a ucontext_t with those registers, or 0
    struct register_file all; // none is known until they are needed
};

// A frame that a walk has come to.
struct frame_state {
    struct registers at;
    bool exact;
    struct stack_reader *stack;
    struct anchor *anchor;
};

// Finds the registers that the walk has not kept by stepping again from the anchor, which then
// moves to this frame. `ret` is left alone on failure.
bool recover_registers(const struct frame_state *frame, struct register_file *ret);
// Finds the caller through libunwind.
bool recover_complex_step(const struct frame_state *frame, struct registers *ret);
// For a caller that was reached through a frame record, which on some CPUs gives only the least
// that its stack pointer can be. False if its rule needs that, and it stays unsure.
bool recover_stack_pointer(struct registers *caller);

#endif
