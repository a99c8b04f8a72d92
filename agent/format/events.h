// The lists of events and states. Each half expands the columns that it needs: the agent its
// settings, the symbolizer its tables in recording/events.c. Signal-safe.
#ifndef FORMAT_EVENTS_H
#define FORMAT_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

enum weight_kind {
    WEIGHT_NONE,
    WEIGHT_CPU_TIME, // nanoseconds on a CPU
    WEIGHT_SPAN,     // elapsed nanoseconds, which end at the timestamp
    WEIGHT_WAITS,    // nanoseconds that any number of threads waited, up to the timestamp
    WEIGHT_BYTES,    // estimated: they stand for weight / allocation_size allocations
};

// What a field of a sample means, where it tells samples of one stack apart.
enum detail_kind {
    DETAIL_NAME = 1, // a name id
    DETAIL_CLASS,    // a size class, or a name id plus FIRST_NAMED_CLASS
    DETAIL_LOCK,     // an address, as a frame. Outside any module, the sample's origin names it
};

// clang-format off

// What the agent records. A row's place is its number in the dump, so new rows go last.
// ROW(id, name, the event that it is recorded with, weight, whether the metadata is a frame,
//     DETAIL(name, kind, field)...)
#define SAMPLE_EVENTS(ROW, DETAIL)                                                               \
    ROW(CPU, "cpu", CPU, WEIGHT_CPU_TIME, false, {0})                                            \
    ROW(WALL, "wall", WALL, WEIGHT_SPAN, false, {0})                                             \
    ROW(ALLOC, "alloc", ALLOC, WEIGHT_BYTES, false, DETAIL("class", DETAIL_CLASS, metadata))     \
    ROW(LOCK, "lock", LOCK, WEIGHT_SPAN, true, DETAIL("lock", DETAIL_LOCK, metadata))        \
    ROW(MARK, "mark", MARK, WEIGHT_NONE, false, DETAIL("mark", DETAIL_NAME, metadata))           \
    ROW(FREE, "free", FREE, WEIGHT_NONE, false, {0})                                             \
    ROW(MAP, "map", ALLOC, WEIGHT_BYTES, false, {0})                                             \
    ROW(HELD, "held", LOCK, WEIGHT_WAITS, true, DETAIL("lock", DETAIL_LOCK, metadata))       \
    ROW(STALL, "stall", STALL, WEIGHT_NONE, true, DETAIL("lock", DETAIL_LOCK, metadata))

// What a profile can show: the values of --event, in the order in which the default is chosen. A
// DERIVED one is worked out from the samples of another. FIRST is RECORDED, for lists with commas.
// (id, name, the sample event, further fields of struct profile_event_type...)
#define PROFILE_EVENTS(FIRST, RECORDED, DERIVED)                                    \
    FIRST(CPU, "cpu", CPU,                                                          \
        .title = "CPU", .quantity = "CPU time",                                     \
        .pprof = {"samples", "cpu", "cpu", "nanoseconds"})                          \
    RECORDED(WALL, "wall", WALL,                                                    \
        .title = "Wall clock", .quantity = "wall-clock time",                       \
        .pprof = {"samples", "wall", "wall", "nanoseconds"})                        \
    RECORDED(ALLOC, "alloc", ALLOC,                                                 \
        .title = "Allocated", .quantity = "allocated memory",                       \
        .pprof = {"alloc_objects", "alloc_space", "space", "bytes"})                \
    DERIVED(LIVE, "live", ALLOC,                                                    \
        .title = "Live heap", .quantity = "live memory", .is_snapshot = true,       \
        .pprof = {"inuse_objects", "inuse_space", "space", "bytes"})                \
    DERIVED(PEAK, "peak", ALLOC,                                                    \
        .title = "Peak heap", .quantity = "memory at the peak", .is_snapshot = true, \
        .pprof = {"inuse_objects", "inuse_space", "space", "bytes"})                \
    DERIVED(MAPPED, "mapped", MAP,                                                  \
        .title = "Mapped", .quantity = "mapped memory", .is_snapshot = true,        \
        .is_incidental = true,                                                      \
        .pprof = {"inuse_objects", "inuse_space", "space", "bytes"})                \
    RECORDED(LOCK, "lock", LOCK,                                                    \
        .title = "Lock waits", .quantity = "lock waits", .activity = "waiting for locks", \
        .is_incidental = true,                                                      \
        .pprof = {"contentions", "delay", "contentions", "count"})                  \
    DERIVED(HELD, "held", HELD,                                                     \
        .title = "Lock holders", .quantity = "waits by holder",                     \
        .activity = "keeping others waiting for locks", .is_incidental = true,      \
        .pprof = {"contentions", "delay", "contentions", "count"})

// What a thread was doing. New rows go last here too. ROW(id, name, whether it is off the CPU)
#define SAMPLE_STATES(ROW)                                                          \
    ROW(RUNNING, "running", false)                                                  \
    ROW(SYSTEM_CALL, "system-call", false)                                          \
    ROW(BLOCKED, "blocked", true)                                                   \
    ROW(JIT, "jit", false)                                                          \
    ROW(EXTERNAL, "external", false)                                                \
    ROW(KERNEL, "kernel", false)     /* outside a call, as for a page fault */      \
    ROW(RUNNABLE, "runnable", true)  /* waiting for a CPU */                        \
    ROW(STOPPED, "stopped", true)

#define ROW(id, ...) EVENT_##id,
enum sample_event { SAMPLE_EVENTS(ROW, ) EVENT_COUNT };
#undef ROW

#define ROW(id, ...) STATE_##id,
enum sample_state { SAMPLE_STATES(ROW) STATE_COUNT };
#undef ROW

// clang-format on

_Static_assert(EVENT_COUNT <= 16 && STATE_COUNT <= 16, "a sample has four bits for each");

static inline bool event_metadata_is_frame(unsigned event)
{
#define ROW(id, name, leader, weight, is_frame, ...) || ((is_frame) && event == EVENT_##id)
    return false SAMPLE_EVENTS(ROW, );
#undef ROW
}

// Adds to a set of 1 << enum sample_event those that are recorded together with them.
static inline uint64_t events_with_companions(uint64_t events)
{
#define ROW(id, name, leader, ...)                        \
    if (events & (1 << EVENT_##id | 1 << EVENT_##leader)) \
        events |= 1 << EVENT_##id | 1 << EVENT_##leader;
    SAMPLE_EVENTS(ROW, )
#undef ROW
    return events;
}

#endif
