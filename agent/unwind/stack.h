// Checked reads of a stack. The used part of the calling thread's own stack is read directly, and
// everything else through the kernel. Signal-safe.
#ifndef UNWIND_STACK_H
#define UNWIND_STACK_H

#include "os/peek.h"
#include "unwind/module.h"
#include "unwind/trail.h"

enum {
    // A frame that ends farther up than this belongs to another stack, or is none.
    MAX_FRAME_SIZE = 16 << 20
};

// What is known of a thread's own stack. All zero if nothing is.
struct stack_bounds {
    struct range range;
    uintptr_t proven_floor; // readable from here up; below may lie a guard page
    struct trail *trail;    // needed if the range is not empty
};

struct stack_reader {
    struct stack_bounds *bounds; // NULL when the stack is another thread's
    struct range home;           // the thread's own stack, as opposed to a fiber's; may be empty
    struct range direct;
    struct peek_window window;
};

// Call at the start of a walk, and whenever it may have changed stacks.
void stack_reader_move(struct stack_reader *reader, uintptr_t sp);

static inline bool stack_read(struct stack_reader *reader, uintptr_t address, uintptr_t *ret)
{
    if (!range_holds(reader->direct, address, sizeof *ret))
        return peek_word(&reader->window, address, ret);
    *ret = load_word(address);
    return true;
}

static inline bool stack_read_for_step(void *reader, uintptr_t address, uintptr_t *ret)
{
    return stack_read(reader, address, ret);
}

// arch_step() on this stack.
static inline bool stack_step(struct stack_reader *reader, struct arch_saves saves,
                              struct registers *at, uintptr_t cfa)
{
    return arch_step(saves, at, cfa, stack_read_for_step, reader);
}

#endif
