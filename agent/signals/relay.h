// A host's handler that asks for the alternate stack would get the agent's. So the kernel is given
// a relay instead, which moves the signal frame to where it would have been without the agent and
// enters the handler there. Signal-safe.
#ifndef SIGNALS_RELAY_H
#define SIGNALS_RELAY_H

#include <signal.h>

// Call before a signal's action is changed, and keep the result for relay_unwrap().
sighandler_t relay_target(int signo);
// What to give the kernel for this handler, which is a function, of a valid signal.
sighandler_t relay_wrap(int signo, sighandler_t handler, unsigned long flags);
// For a relay that the host can see, and may call from a later handler: it keeps its target.
void relay_pin(int signo);
// What to tell the host, if the kernel had `installed`.
sighandler_t relay_unwrap(sighandler_t installed, sighandler_t target);

#endif
