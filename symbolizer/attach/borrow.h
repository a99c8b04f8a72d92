// Has a stopped thread run the script, and puts it back as it was.
#ifndef ATTACH_BORROW_H
#define ATTACH_BORROW_H

#include "attach/script.h"
#include "attach/tracee.h"

enum borrowing {
    BORROWING_DONE,
    BORROWING_DISTURBED, // whatever was begun, the thread finishes by itself
    BORROWING_SLOW,      // likewise, but it has taken seconds already
    BORROWING_IMPOSSIBLE,
};

// The outcome is set when it is done, and `why` when it is impossible. The hold is still to be
// released.
enum borrowing borrow_thread(struct tracee *tracee, struct script_plan plan,
                             struct script_outcome *outcome, struct error *why);

#endif
