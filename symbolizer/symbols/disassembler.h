// Turns machine code into text, through Capstone.
#ifndef SYMBOLS_DISASSEMBLER_H
#define SYMBOLS_DISASSEMBLER_H

#include "base/arena.h"
#include "base/array.h"
#include "symbols/instruction.h"

struct decoded {
    uint64_t address;
    uint32_t size;
    enum flow flow;
    uint64_t target; // of a direct call or jump; else 0
    uint64_t data;   // the address that an operand names outright; else 0
    const char *mnemonic, *operands;
    bool is_unknown; // to this version of Capstone, so the operands are its bytes
};

// For the macros of base/array.h.
struct decoded_list {
    struct decoded *items;
    size_t count, capacity;
};

// Appends all of `code`, with texts in the arena. False for a CPU that is not known here.
bool disassemble(struct code code, struct decoded_list *list, struct arena *arena);

#endif
