// Steps through machine code: how long an instruction is, and where control goes after it.
#ifndef SYMBOLS_INSTRUCTION_H
#define SYMBOLS_INSTRUCTION_H

#include "arch/flow.h"
#include "symbols/machine.h"

struct instruction {
    uint64_t address, target;
    enum flow flow;
    bool is_system_call, is_filler;
    bool passes_constant; // as the seventh argument of a call, for all that it tells
    bool reads_table;     // by an index, as a switch does
};

// Takes the first instruction off `code`. False if it is invalid, cut off, or of an unknown CPU.
bool instruction_next(struct code *code, struct instruction *ret);

#endif
