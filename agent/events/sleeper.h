// Finds out from outside whether a thread is blocked, and where. Signal-safe, in shelter, under the
// store lock, in the agent's own thread.
#ifndef EVENTS_SLEEPER_H
#define EVENTS_SLEEPER_H

#include "store/thread.h"

// If the thread is blocked, fills thread->wall.blocked, with no weight, and returns true. `cpu_ns`
// is its CPU clock as just read, and `was_busy` a guess for when /proc tells nothing.
bool sleeper_capture(struct thread *thread, uint64_t cpu_ns, bool was_busy);
// A wall sample of the thread that has no frames.
struct sample sleeper_bare_sample(const struct thread *thread, enum sample_state state);

#endif
