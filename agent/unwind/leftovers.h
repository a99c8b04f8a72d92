// Judges a step that nothing proves by the return addresses that it would leave unused on the
// stack. Any of them may be stale, so only their absence says something for certain. Signal-safe.
#ifndef UNWIND_LEFTOVERS_H
#define UNWIND_LEFTOVERS_H

#include "arch/arch.h"
#include "unwind/stack.h"

enum leftover_kind {
    LEFTOVER_IN_MODULE = 1 << 0,
    LEFTOVER_GENERATED = 1 << 1, // only those near the frame's own code are recognised
};

// Whether the frame pointer may be a caller's, so that following it would skip that caller.
bool leftovers_below_record(struct stack_reader *stack, struct registers at, unsigned kinds);
// Whether anything seems to have called the frame. Nothing has called a fiber's first.
bool leftovers_above(struct stack_reader *stack, struct registers at);

#endif
