// What a runtime has said of the code that it generates: which function lies where, right now. A
// sample is named as it is taken, so it stays right when the runtime reuses an address.
//
// Ordering: each bucket has a sequence lock, whose writers hold a lock too. The nodes' fields are
// sequentially consistent atomics, so a reader needs no fence.
#ifndef STORE_GENERATED_H
#define STORE_GENERATED_H

#include "format/frame.h"
#include "unwind/module.h"

// Normal context, before all the rest. False if there is no memory.
bool generated_begin(void);
// These two are for normal context too, on any thread.
// New code takes the place of all that it overlaps, unless it `nests`, as stubs do in their blob.
void generated_add(struct range code, struct bytes name, bool nests);
void generated_remove(uintptr_t start);
// A frame of FAMILY_GENERATED for one that lies in such code; else the frame as it is. Signal-safe
// and lock-free.
frame_t generated_name(frame_t frame);
void generated_after_fork(void);

#endif
