// A tick that is due when a host's signal ends a wait is delivered first, and the kernel lets the
// first handler decide how the call ends. This makes it end as it would have. Signal-safe.
#ifndef SIGNALS_OVERTAKING_H
#define SIGNALS_OVERTAKING_H

#include <stdbool.h>
#include <ucontext.h>

// From the handler of a tick, with the context that it will return to.
void overtaking_mend(ucontext_t *context);
// Whether a tick has landed on a system call of this thread that ended in EINTR, since the last
// time that this was asked.
bool overtaking_met_interruption(void);

#endif
