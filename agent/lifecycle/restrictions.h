// What the agent does before a host restricts itself: it does without what is about to be
// forbidden, or writes what it has and steps aside, and leaves the reason in the dump. See also
// os/calls.h. Normal context. Every function keeps errno.
#ifndef LIFECYCLE_RESTRICTIONS_H
#define LIFECYCLE_RESTRICTIONS_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

// `program` is sound, and the kernel is expected to accept it. If this returns true, call
// lifecycle_resume_own_thread() once the filter is in place.
bool restrictions_before_filter(const struct sock_fprog *program, bool is_for_all_threads);
void restrictions_before_strict_mode(void);
// Syscall User Dispatch is about to take the agent's calls in this thread while the byte at
// `selector` is not 0, or always if that is NULL.
void restrictions_before_dispatch(const volatile char *selector);
void restrictions_after_dispatch(void);
// Before the host disables the perf events that this thread has opened.
void restrictions_before_perf_off(void);

#endif
