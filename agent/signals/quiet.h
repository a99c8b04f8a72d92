// Waits for the other threads to get out of the agent, before a filter is forced on them.
#ifndef SIGNALS_QUIET_H
#define SIGNALS_QUIET_H

// Returns once each followed thread has been seen outside the shelter and the handler, with no tick
// on its way, or after a second. Signal-safe, in shelter, without the store lock.
void quiet_wait_for_others(void);

#endif
