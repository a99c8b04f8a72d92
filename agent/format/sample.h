// The sample, as the agent records it and the symbolizer reads it back.
#ifndef FORMAT_SAMPLE_H
#define FORMAT_SAMPLE_H

#include "format/events.h"
#include "format/frame.h"

enum {
    SAMPLE_MAX_DEPTH = 4096,
    // Beyond the depth: callback entries, markers and the stacks that queued the work.
    SAMPLE_MAX_EXTRA_FRAMES = 160,
    SAMPLE_MAX_FRAMES = SAMPLE_MAX_DEPTH + SAMPLE_MAX_EXTRA_FRAMES,
    // Enough to get out of the lock guards of an unoptimized C++ program.
    ORIGIN_FRAMES = 7,
};

enum sample_flag {
    SAMPLE_UPDATE_STATS = 1 << 0,
    SAMPLE_LEAF_FRAME_IS_KNOWN = 1 << 1,
    SAMPLE_TRUNCATED_TRACE = 1 << 2,
    SAMPLE_BROKEN_TRACE = 1 << 3,
    SAMPLE_EXIT_FRAME = 1 << 4,
    SAMPLE_ALLOCATION = 1 << 5,
    SAMPLE_HAS_EXTERNAL_CALLBACK = 1 << 6,
    SAMPLE_IGNORE = 1 << 7,
    // A thread's first CPU sample. These share their start routine's uncovered time.
    SAMPLE_FIRST_IN_THREAD = 1 << 8,
    // Set by the symbolizer, never recorded.
    SAMPLE_PROCESSED = 1 << 9,
    SAMPLE_MISSING_FRAME_INSERTED = 1 << 10,
    // Its weight is exact, as that of a perf signal is, and not the time since the last tick.
    SAMPLE_MEASURED = 1 << 11,
    // A tick in the kernel, in a thread whose user time perf samples.
    SAMPLE_BESIDE_PERF = 1 << 12,
    // The thread has slept since the tick before.
    SAMPLE_AFTER_SLEEP = 1 << 13,
    SAMPLE_READING_CLOCK = 1 << 14,
    // A wall sample whose time was gathered since the tick before, and need not end at this one.
    SAMPLE_GATHERED = 1 << 15,
    // The walk followed a frame pointer past what looked like a return address.
    SAMPLE_MAY_LACK_CALLERS = 1 << 16,
    // The leaf's caller is right, but it may have called from another of its lines.
    SAMPLE_CALL_IS_GUESSED = 1 << 17,
};

// Class ids below this are malloc size classes. From here on, id - FIRST_NAMED_CLASS is a name id.
enum {
    FIRST_NAMED_CLASS = 256
};

// What a map sample did to the `allocation_size` bytes at its address.
enum map_change {
    MAP_CHANGE_TAKE = 1, // private, anonymous and writable
    MAP_CHANGE_RESERVE,  // the same, but not writable
    MAP_CHANGE_RELEASE,  // unmapped, or mapped as anything else
    MAP_CHANGE_OPEN,     // made writable, whatever it is
    MAP_CHANGE_CLOSE,
    MAP_CHANGE_LIFT, // mremap() takes it away, and the thread's next PLACE says where to
    MAP_CHANGE_COPY, // the same, but it stays mapped here too
    MAP_CHANGE_PLACE,
    MAP_CHANGE_POOL, // an allocation that was reported through sampler.h lies there
    MAP_CHANGE_BITS = 4,
};

// A stall sample tells of a wait for a lock that has not ended. From STALL_HOLDER_SHIFT on, its
// bits are the id of a thread that holds the lock, or 0.
enum stall_flag {
    STALL_HAS_ENDED = 1 << 0, // takes back the thread's earlier ones
    STALL_OF_HOLDER = 1 << 1, // has the holder's stack, and what no held sample has had yet
    STALL_HAS_DEADLINE = 1 << 2,
    STALL_IS_UNPROVEN = 1 << 3, // a bare futex, which may be no lock at all
    STALL_HOLDER_SHIFT = 8,
};

struct sample {
    uint64_t timestamp; // CLOCK_MONOTONIC nanoseconds
    uint64_t weight;
    uint32_t tid;
    uint8_t event;             // enum sample_event
    uint8_t state;             // enum sample_state
    uint32_t flags;            // enum sample_flag
    uint32_t vm_tag, user_tag; // name ids; 0 is none
    // alloc: the class id. mark: its name id. lock, held and stall: the lock's address, as a
    // frame_t. map: the address << MAP_CHANGE_BITS | enum map_change. cpu and wall: the further
    // periods that passed in the kernel before the signal got through.
    uint64_t metadata;
    union {
        uint64_t allocation_id; // unique in the process image; 0 if its free is not watched for
        uint64_t stall;         // enum stall_flag
    };
    union {
        uint64_t allocation_size;
        uint64_t waited_ns; // lock and stall: as measured, where the weight may be an estimate
    };
    // NULL, or ORIGIN_FRAMES frames, the last of which may be 0: where a lock was set up.
    const frame_t *origin;
    union {
        frame_t tos;
        frame_t external_callback_entry; // if SAMPLE_HAS_EXTERNAL_CALLBACK
    };
    // Evidence about a leaf without unwind information. Each is 0 unless it points into code.
    frame_t stack_buffer[2], pc_marker, lr;
    // Leaf first. The truncated and broken flags speak of the frames before any MARKER_ASYNC.
    uint32_t frames_count;
    const frame_t *stack;
};

// 0 for a sample whose stack could not be read at all. Entries come first in a sample that was
// taken in the function that opened their scopes.
static inline frame_t sample_pc(const struct sample *sample)
{
    for (uint32_t i = 0; i < sample->frames_count; i++)
        if (frame_kind(sample->stack[i]) != FRAME_CALLBACK)
            return sample->stack[i];
    return 0;
}

// Whether it only ends or qualifies other samples. Such ones are recorded during a pause too.
static inline bool is_bookkeeping(unsigned event, uint64_t weight)
{
    return event == EVENT_FREE || event == EVENT_STALL || (event == EVENT_MAP && weight == 0);
}

// Size classes end at 16, 32, 48 and 64 bytes, then at four even steps in each doubling.
static inline unsigned size_class_of(uint64_t size)
{
    if (size <= 64)
        return size ? (unsigned)(size + 15) / 16 : 1;
    unsigned power = 63 - (unsigned)__builtin_clzll(size - 1);
    return 4 * (power - 6) + 1 + (unsigned)((size - 1) >> (power - 2));
}

// The largest size in a class; 0 for class 0.
static inline uint64_t size_class_limit(unsigned size_class)
{
    if (size_class <= 4)
        return 16ULL * size_class;
    if (size_class >= size_class_of(UINT64_MAX))
        return UINT64_MAX;
    return (5ULL + (size_class - 5) % 4) << (4 + (size_class - 5) / 4);
}

#endif
