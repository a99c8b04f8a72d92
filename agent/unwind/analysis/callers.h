// Finds the caller of code that has no unwind table by reading that code: forward to its return, or
// else from its entry. Signal-safe. It searches in shelter, once for each address, and ever more
// rarely where that fails.
#ifndef UNWIND_ANALYSIS_CALLERS_H
#define UNWIND_ANALYSIS_CALLERS_H

#include "unwind/recover.h"
#include "unwind/rule.h"

enum verdict {
    VERDICT_NONE,
    VERDICT_RECORD, // the frame pointer is the function's own, so it skips no caller
    // The caller follows a call that can have led here. It is proved once a walk from it reaches a
    // root.
    VERDICT_CALLER,
};

// `rule` is the frame's. If that is from a table, the table is taken to be wrong. `ret` is set for
// VERDICT_CALLER.
enum verdict callers_find(const struct frame_state *frame, rule_t rule, struct registers *ret);

#endif
