// Starts and stops the sampling of an attached process's threads. One that the agent did not start
// is never asked: the watcher gives it a timer from outside, and finds out when it has ended.
// Signal-safe, in shelter.
#ifndef LIFECYCLE_ROLL_CALL_H
#define LIFECYCLE_ROLL_CALL_H

#include <stdbool.h>

// These four are the watcher's, under the store lock.
// Before the process is active: finds the threads, and gives them rings. False without memory.
bool roll_call_prepare(void);
// Starts those that are new and drops those that have ended. The CPU time that a new one has used
// is no part of the recording if this `is_first`.
void roll_call_hold(bool is_first);
void roll_call_stop_all(void);
// Gives back their rings, once no thread can be using its own.
void roll_call_release(void);

// For the calling thread, as it starts. Takes the struct thread that its creator prepared.
void roll_call_report(void *prepared);
// For the calling thread, as it ends.
void roll_call_take_leave(void *unused);

#endif
