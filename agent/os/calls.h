// Which of the agent's system calls the host has barred. sys() fails a barred call with EPERM
// instead of making it. Signal-safe.
//
// Ordering: sequentially consistent, but for the relaxed first look at `calls_are_checked`. A
// thread that misses it is one whose call was already under way.
#ifndef OS_CALLS_H
#define OS_CALLS_H

#include "seccomp/table.h"

#include <stdatomic.h>

// Bars are for the whole process and for good.
void calls_bar(const struct call_set *set);
void calls_bar_perf(void);
// Bars all calls in this thread while the byte at `selector` is not 0. NULL lifts that.
void calls_bar_thread(const volatile char *selector);
const volatile char *calls_thread_selector(void);
// From now on nothing enters the shelter.
void calls_leave_process(void);
// False if a call with one of `uses` is barred.
bool calls_allow(unsigned uses);

// False until something is barred, so that sys() usually pays for one comparison.
extern atomic_bool calls_are_checked;
bool calls_have_left_process(void);
bool calls_check_aside(void);
long calls_make_checked(long number, long a, long b, long c, long d, long e, long f);

// The agent has left this process or this thread. A wrapper may then only pass the host's call on.
static inline bool agent_has_stepped_aside(void)
{
    return __builtin_expect(atomic_load_explicit(&calls_are_checked, memory_order_relaxed), 0) &&
           calls_check_aside();
}

#endif
