// What symbolization knows of one CPU's instructions. machine.h and instruction.h say what each
// function answers.
#ifndef SYMBOLS_CPU_H
#define SYMBOLS_CPU_H

#include "symbols/instruction.h"

#include <capstone/capstone.h>

// What the instructions so far have left in the registers, on a CPU that builds an address in
// steps.
struct known_addresses {
    uint64_t in_register[32];
};

struct cpu {
    unsigned machine;
    bool has_link_register;
    size_t plt_alignment; // of a PLT's entries

    struct call_instruction (*call_before)(struct code code);
    bool (*sets_frame)(struct code code);
    bool (*takes_call_number)(struct code code);
    uint64_t (*jump_target)(struct code code);
    bool (*plt_stub)(struct code code, struct plt_stub *ret);
    // Returns its size, or 0.
    size_t (*read_instruction)(struct code code, struct instruction *ret);

    cs_arch architecture;
    cs_mode mode;
    size_t syntax; // that of objdump
    // The address of the data that the instruction names, or 0.
    uint64_t (*data_of)(const cs_insn *instruction, struct known_addresses *known);
    // The text of an instruction that Capstone lacks or has only as a number, or NULL.
    const char *(*name_of)(struct code code);
};

extern const struct cpu cpu_x86_64, cpu_aarch64;

// NULL for one that is not known here.
const struct cpu *cpu_of(unsigned machine);

#endif
