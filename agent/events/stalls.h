// Tells the dump of waits for locks that go on and on, since they may never end: who waits where,
// and who holds the lock. Signal-safe, in shelter, under the store lock.
#ifndef EVENTS_STALLS_H
#define EVENTS_STALLS_H

#include <stdint.h>

// For the agent's own thread. Returns when to come back. Opens descriptors.
uint64_t stalls_poll(void);
// For any thread, as the process ends.
void stalls_settle(void);

#endif
