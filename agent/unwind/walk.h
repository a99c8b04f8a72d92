// Walks a stack: registers in, frames and a reason for stopping out. Signal-safe and reentrant.
// Over cached rules and the thread's own stack it makes no system call and takes no lock.
#ifndef UNWIND_WALK_H
#define UNWIND_WALK_H

#include "arch/arch.h"
#include "format/frame.h"
#include "unwind/recover.h"

enum walk_status {
    WALK_PAUSED, // it reached the stack address that it was asked to stop at, and can go on
    WALK_COMPLETE,
    WALK_TRUNCATED,
    WALK_BROKEN,
};

enum walk_origin {
    FROM_CALL,      // the pc is a return address
    FROM_REGISTERS, // the pc is exact
    FROM_SIGNAL,    // exact, and the calling thread was interrupted there
    FROM_SLEEPER,   // exact, in another thread, whose frame pointer is not known
};

#define WALK_TO_END UINTPTR_MAX

struct walk {
    struct registers at; // the next frame to record
    bool exact, is_running;
    bool leaf_is_known;
    bool was_guided; // the last step followed a table or the code itself, so it skipped no frame
    bool has_left_tables;  // some frame had none, as generated code never has
    bool is_proved;        // a trial walk has got from a caller that analysis found to a root
    bool has_trusted_fp;   // some step followed a frame pointer that nothing vouches for
    bool may_have_skipped; // and passed what looks like a return address
    bool has_guessed_call; // among several in the right caller
    frame_t *frames;
    uint32_t count, limit;
    struct anchor anchor;
    uint64_t checked_module; // as in a rule: an unloadable module that was just seen to be loaded
    struct stack_reader stack;
};

// `bounds` may be NULL; set stack.home afterwards if the stack is another thread's.
void walk_init(struct walk *walk, struct stack_bounds *bounds, frame_t *frames, uint32_t limit);
// `context`, if given, holds the rest of the registers.
void walk_start(struct walk *walk, struct registers at, enum walk_origin origin,
                const ucontext_t *context);
// Adds to the registers of a walk that has just started without a context.
void walk_tell_register(struct walk *walk, unsigned number, uintptr_t value);
// Appends frames until one's stack pointer is `stop_sp`, or lies above it on the same stack.
// After WALK_TRUNCATED the walk can go on too, once there is room.
enum walk_status walk_until(struct walk *walk, uintptr_t stop_sp);
// Where the main thread's stack begins. The loader's entry code there has no unwind information.
void walk_set_process_entry(uintptr_t sp);

#endif
