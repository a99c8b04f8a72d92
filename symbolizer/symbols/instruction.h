// Steps through machine code: how long an instruction is, and where control goes after it.
#ifndef SYMBOLS_INSTRUCTION_H
#define SYMBOLS_INSTRUCTION_H

#include "arch/flow.h"
#include "symbols/machine.h"

struct instruction {
    uint64_t address, target;
    enum flow flow;
    bool is_system_call, pushes_constant, is_filler;
    bool reads_table; // its operand has an index that counts in fours or eights
};

// Takes the first instruction off `code`. False if it is invalid, cut off, or of an unknown CPU.
bool instruction_next(struct code *code, struct instruction *ret);

#endif
