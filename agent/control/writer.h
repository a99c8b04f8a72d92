// Decides which thread touches the dump. By default that is whoever holds the store lock. With
// SAMPLER_WRITER=thread it is an errand: a short-lived thread that the agent's helper starts, one
// at a time, and that holds the store lock only while it is not at the disk. Whichever it is "has
// the dump", and all of output/ is its alone.
//
// The helper does not go itself, because setuid() waits for every thread that libc knows, and
// because `wall` must go on looking. An errand keeps the user and the root directory that it began
// with. Signal-safe, in shelter, under the store lock unless said otherwise.
#ifndef CONTROL_WRITER_H
#define CONTROL_WRITER_H

#include <stdbool.h>
#include <stdint.h>

// For a new process image. An errand calls `work`, without the store lock.
void writer_start(void (*work)(void));
// Has an errand call `work` soon. False if there can be none, and then the caller has the dump.
// One that `insists` cannot wait for a hold of its own to end.
bool writer_hand_over(bool insists);
// Releases the store lock, which must be held just once, until an errand has ended or a moment has
// passed. False, at once, if the disk has had enough time since `began`.
bool writer_wait(uint64_t began);
// Waits likewise until the kernel no longer counts an errand among the process's threads.
bool writer_wait_until_alone(uint64_t began);

// While it is held, no errand starts. If that lasts, the host's threads write for themselves.
void writer_set_held(bool held);
// During a hold, before the process forbids what errands need: makes it write inline from now on.
void writer_retire(void);

// The helper makes itself known with a function that wakes it, and leaves with NULL. A process that
// has none, as after _Fork(), starts its errands from the host's threads.
void writer_set_helper(void (*wake)(void));
// For a helper that libc does not know, and that may therefore go itself.
void writer_do_without_errands(void);
// For the helper, without the store lock. Starts an errand if one is wanted.
void writer_serve(void);

#endif
