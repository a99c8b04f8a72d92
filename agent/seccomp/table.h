// The table of the agent's system calls, and what is lost without each. Signal-safe.
#ifndef SECCOMP_TABLE_H
#define SECCOMP_TABLE_H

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
    CALL_TO_ATTACH = 1 << 10,  // loading into a running process, and talking to `sampler`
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

static inline bool call_set_holds(const struct call_set *set, size_t row)
{
    return set->words[row / 64] >> row % 64 & 1;
}

static inline bool call_set_is_empty(const struct call_set *set)
{
    return !(set->words[0] | set->words[1] | set->words[2]);
}

// The first row of the set that has one of `uses`, or NULL.
const struct call *call_set_find(const struct call_set *set, unsigned uses);

#endif
