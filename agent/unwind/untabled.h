// Decides how a walk leaves a frame that no unwind table describes, or describes wrongly: by what
// its code says, by its frame pointer, or not at all. Signal-safe.
#ifndef UNWIND_UNTABLED_H
#define UNWIND_UNTABLED_H

#include "unwind/recover.h"
#include "unwind/rule.h"

struct untabled_frame {
    struct frame_state state;
    rule_t rule;
    bool is_sp_sure; // a frame pointer does not tell how far its caller's frame reaches
    // What the walk so far rests on.
    bool has_trusted_fp, is_trial;
};

enum step_kind {
    STEP_NONE,
    STEP_FIRST_FRAME, // of a fiber or a goroutine
    STEP_CERTAIN,
    STEP_TO_PROVE, // it holds only if a walk from the caller reaches a root
    // By a frame pointer that nothing vouches for.
    STEP_TRUSTED,
    STEP_DOUBTFUL, // and that may have skipped callers
};

struct untabled_step {
    enum step_kind kind;
    struct registers caller;
};

struct untabled_step untabled_step(const struct untabled_frame *frame);
// For the frame at `pc`, whose rule has led to frame->state.at, though no call returns there.
struct untabled_step untabled_step_again(const struct untabled_frame *frame, uintptr_t pc);

#endif
