// The table of the agent's system calls, and which of them the host has barred. sys() fails a
// barred call with EPERM instead of making it. Signal-safe.
#ifndef OS_CALLS_H
#define OS_CALLS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What is lost without a call.
enum call_use {
    CALL_SPARE = 0,            // nothing worth telling
    CALL_VITAL = 1 << 0,       // everything
    CALL_TO_START = 1 << 1,    // the programs that the process execs
    CALL_TO_OPEN = 1 << 2,     // opening files: the dump, once its descriptor is gone, and /proc
    CALL_TO_FOLLOW = 1 << 3,   // new threads and fork children
    CALL_FOR_PERF = 1 << 4,    // perf_event
    CALL_FOR_ERRAND = 1 << 5,  // the threads that the agent starts by a bare clone()
    CALL_FOR_HELPER = 1 << 6,  // the thread that it starts through libc
    CALL_FOR_POINTER = 1 << 7, // vital where only the kernel can read the thread pointer
    CALL_TO_WAKE = 1 << 8,     // holding the tick back during a wait for io_uring
    CALL_FOR_WRITER = 1 << 9,  // the way to the dump with SAMPLER_WRITER=thread
};

enum {
    CALL_ARGUMENTS = 6,
    ANY_ARGUMENTS = -1,
};

// A call belongs to the first row that it fits.
struct call {
    const char *name;
    unsigned number;
    int known_argument; // its index, or ANY_ARGUMENTS
    unsigned uses;      // enum call_use
    long value;
};

extern const struct call calls[];
extern const size_t call_count;

// Rows of the table.
struct call_set {
    uint64_t words[3];
};

static inline void call_set_add(struct call_set *set, size_t row)
{
    set->words[row / 64] |= 1ULL << row % 64;
}

static inline bool call_set_is_empty(const struct call_set *set)
{
    return !(set->words[0] | set->words[1] | set->words[2]);
}

// The first row of the set that has one of `uses`, or NULL.
const struct call *call_set_find(const struct call_set *set, unsigned uses);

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
