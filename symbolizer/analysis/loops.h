// Finds the loops in a function's machine code.
#ifndef ANALYSIS_LOOPS_H
#define ANALYSIS_LOOPS_H

#include "symbols/disassembler.h"

// By the place of instructions in their list.
struct loop {
    size_t first, last; // the last jumps back to the first
    unsigned lane;      // 0 if it overlaps no shorter loop, else above the lanes of those
};

struct loop_list {
    struct loop *items;
    size_t count, capacity;
};

// The place of the instruction that holds the address, or else their number.
size_t instruction_at(const struct decoded_list *code, uint64_t address);
// Shortest first. Release the list with array_free().
struct loop_list loops_find(const struct decoded_list *code);

#endif
