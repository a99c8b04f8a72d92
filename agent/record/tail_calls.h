// A function that ends by releasing a lock often jumps to that call, and is then missing from the
// very stack that is to blame it. These put it back. Signal-safe.
#ifndef RECORD_TAIL_CALLS_H
#define RECORD_TAIL_CALLS_H

#include "arch/arch.h"
#include "format/frame.h"

// The frame of the call at `earlier`, if its function has since left by the jump that led to `now`.
// Else 0.
frame_t tail_caller_by_earlier_call(struct registers earlier, struct registers now);
// The entry of the function that `caller` called directly, if that is not the one of `callee`, the
// frame before it, which is 0 for a call into the agent. Else 0.
frame_t tail_caller_by_instruction(frame_t callee, frame_t caller);

#endif
