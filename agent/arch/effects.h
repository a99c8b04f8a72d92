// What an instruction does to the general registers and to whole words of memory, in terms that
// hold for any CPU. Signal-safe.
//
// Registers have their DWARF numbers. As a source, ARCH_REGISTER_PC is the address of the next
// instruction; an indirect jump or a return sets it. A call is taken to change nothing but a link
// register.
#ifndef ARCH_EFFECTS_H
#define ARCH_EFFECTS_H

#include "arch/arch.h"
#include "arch/flow.h"
#include "format/bytes.h"

enum {
    ANY_VALUE = ARCH_REGISTER_COUNT, // as a source: one that is not followed
    MAX_EFFECTS = 3,
};

enum effect_kind {
    EFFECT_SET,   // subject = base + offset
    EFFECT_LOAD,  // subject = the word at base + offset
    EFFECT_STORE, // the word at base + offset = subject
};

struct effect {
    uint8_t kind, subject, base;
    int32_t offset;
};

struct effects {
    uint8_t size; // of the instruction
    enum flow flow;
    uintptr_t target;     // of a direct call, branch or jump
    uintptr_t slot;       // the fixed address from which an indirect jump takes its target, or 0
    bool is_filler;       // what lies between functions, or only at the start of one
    bool adds;            // what it overwrites gets a sum of registers, as for a jump to a case
    uint64_t overwritten; // a bit for each register that gets a value that is not followed
    int32_t constant;     // that value, where it is a small constant; else 0
    // 1 or -1 if it moves the stack pointer by the register `stack_operand`. Only a CPU whose
    // instructions have one size says so, since the operand must be looked for in those before.
    int8_t stack_direction;
    uint8_t stack_operand;
    unsigned count;
    struct effect items[MAX_EFFECTS]; // in order
};

// False if `code`, which lies at `address`, does not begin with a valid instruction.
bool arch_effects(struct bytes code, uintptr_t address, struct effects *ret);

#endif
