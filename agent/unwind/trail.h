// One stack's recent plain frames, in the order in which walks met them. Most frames outlast a
// sample, so the next walk reads on through them and looks nothing up. An entry holds for its
// address wherever that turns up; only its place is a guess. Signal-safe.
//
// Ordering: only its own thread and that one's handlers use it, so compiler fences do.
#ifndef UNWIND_TRAIL_H
#define UNWIND_TRAIL_H

#include "unwind/rule.h"

enum {
    TRAIL_LENGTH = 384,
    TRAIL_PLACES = 1024,
};

struct trail {
    atomic_bool is_taken;
    uint16_t next, used;
    uint16_t places[TRAIL_PLACES]; // of an entry, by where its frame lay
    struct arch_saves saves[TRAIL_LENGTH];
    uint32_t sizes[TRAIL_LENGTH];
    frame_t frames[TRAIL_LENGTH];
};

// False in a signal handler that has interrupted another walk, and must do without.
static inline bool trail_take(struct trail *trail)
{
    bool was_taken = atomic_load_explicit(&trail->is_taken, memory_order_relaxed);
    atomic_store_explicit(&trail->is_taken, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return !was_taken;
}

static inline void trail_release(struct trail *trail)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&trail->is_taken, false, memory_order_relaxed);
}

// The likeliest entry for the frame at `sp`. Its callers' likeliest ones follow it.
static inline uint16_t *trail_place(struct trail *trail, uintptr_t sp)
{
    return &trail->places[sp / 16 % TRAIL_PLACES];
}

static inline void trail_add(struct trail *trail, uintptr_t sp, frame_t frame,
                             struct arch_rule step)
{
    uint16_t place = trail->next;
    trail->frames[place] = frame;
    trail->sizes[place] = step.offset;
    trail->saves[place] = step.saves;
    *trail_place(trail, sp) = place++;
    trail->used = place > trail->used ? place : trail->used;
    trail->next = place < TRAIL_LENGTH ? place : 0;
}

#endif
