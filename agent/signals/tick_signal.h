// Owns the handler of TICK_SIGNAL, and passes on what our timers did not send: glibc's setuid()
// broadcast, or whatever a host that uses raw system calls expects there. Signal-safe.
#ifndef SIGNALS_TICK_SIGNAL_H
#define SIGNALS_TICK_SIGNAL_H

#include "os/signals.h"

// Installs the handler, or takes the signal back from glibc, which installs its own handler when
// it creates its first thread. Returns whether it had to.
bool tick_signal_claim(void);
// Drops the calling thread's pending ticks, and nothing else. All signals must be blocked.
void tick_signal_discard_ticks(void);
// The action that the host believes in.
struct kernel_action tick_signal_host_action(void);
void tick_signal_set_host_action(const struct kernel_action *action);

#endif
