// The kernel tells only where a sleeping thread is, and its stack pointer. These look up its stack
// for a register that its innermost frames need beside those. Signal-safe.
#ifndef UNWIND_SLEEPING_H
#define UNWIND_SLEEPING_H

#include "unwind/stack.h"

// Finds at->fp, the frame record of the function at at->pc, whose rule is `step`.
bool sleeping_find_frame_pointer(struct stack_reader *stack, struct registers *at,
                                 struct arch_rule step, bool exact);

enum sleeping_caller {
    CALLER_UNKNOWN,
    CALLER_FOUND,
    CALLER_GUESSED, // the function was found, but several of its calls fit
    CALLER_SKIPPED, // its own caller was found
};

// For a function whose return address is in the link register: turns `at` into its caller's.
enum sleeping_caller sleeping_leave_leaf(struct stack_reader *stack, struct registers *at,
                                         struct arch_rule step);

#endif
