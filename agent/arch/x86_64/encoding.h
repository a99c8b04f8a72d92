// Splits an x86-64 instruction into its fields. The symbolizer uses this too, on whichever CPU it
// runs. Signal-safe.
#ifndef ARCH_X86_64_ENCODING_H
#define ARCH_X86_64_ENCODING_H

#include "arch/flow.h"
#include "format/bytes.h"

enum x86_map {
    X86_MAP_PLAIN,
    X86_MAP_0F,
    X86_MAP_0F38,
    X86_MAP_0F3A,
};

// Beside the numbers that instructions give their registers.
enum {
    X86_BASE_NEXT_INSTRUCTION = 16,
    X86_BASE_NONE,
};

struct x86_encoding {
    uint8_t size, map, opcode;
    uint8_t prefix; // 0x66, 0xf2, 0xf3 or 0: what selects among vector instructions
    bool is_vex;    // or EVEX
    bool is_wide, has_rex, has_short_operand, has_odd_address;
    uint8_t operation; // the operand byte's middle field, which some opcodes extend into
    uint8_t reg;       // the same as a register
    uint8_t extra;     // the further register of VEX
    // The register in the operand byte or the opcode; if `in_memory`, the base of an address.
    uint8_t rm;
    bool in_memory;
    uint8_t scale; // of the address's index; 0 without one
    int32_t displacement;
    int64_t immediate;
    bool is_filler; // as lies between functions
    enum flow flow;
    uint64_t target; // of a direct call, branch or jump
};

// `address` is that of the first byte. False if the instruction is invalid or cut off.
bool x86_parse(struct bytes code, uint64_t address, struct x86_encoding *ret);

#endif
