// What a sample holds to tell the caller of a leaf that has neither a frame nor unwind information.
#ifndef RECORDING_EVIDENCE_H
#define RECORDING_EVIDENCE_H

#include "recording/reader.h"

// The sites of a struct leaf_evidence.
struct evidence {
    uint32_t pc, caller, tos, stack_buffer[2], pc_marker, lr;
};

// False if the sample's leaf needs no repair, or there is nothing to repair it with.
bool evidence_of(struct catalog *catalog, const struct reading *reading, struct evidence *ret);
// The site of the leaf's caller, if the evidence holds it and the stack lacks it; else 0.
uint32_t evidence_missing_caller(struct catalog *catalog, const struct evidence *evidence);

#endif
