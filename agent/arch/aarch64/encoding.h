// Splits a 64-bit ARM instruction into its fields. The symbolizer uses this too, on whichever CPU
// it runs. Signal-safe.
#ifndef ARCH_AARCH64_ENCODING_H
#define ARCH_AARCH64_ENCODING_H

#include "arch/flow.h"
#include "format/bytes.h"

enum {
    ARM_INSTRUCTION_SIZE = 4,
    ARM_CALL_NUMBER = 8,          // the register that has a system call's
    ARM_CALL_NUMBER_LIMIT = 1024, // no system call has one as high
    // Linkers' stubs use these two, which no call keeps.
    ARM_IP0 = 16,
    ARM_IP1 = 17,
    ARM_FP = 29,
    ARM_LR = 30,
    ARM_SP = 31, // or zero, depending on the instruction
};

#define ARM_SYSTEM_CALL 0xd4000001U
#define ARM_NOP 0xd503201fU
#define ARM_PUSH_IP0_LR 0xa9bf7bf0U // with which a PLT's header begins

// The instruction at this index, or 0, which is none, past the end.
static inline uint32_t arm_word(struct bytes code, size_t index)
{
    uint32_t word = 0;
    if (index < code.size / sizeof word)
        memcpy(&word, code.data + index * sizeof word, sizeof word);
    return word;
}

static inline uint32_t arm_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static inline int32_t arm_signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int32_t)(word << (32 - lowest - count)) >> (32 - count);
}

// The result, or what is loaded or stored.
static inline uint8_t arm_subject(uint32_t word)
{
    return (uint8_t)arm_bits(word, 0, 5);
}

// The first operand, or the base of an address.
static inline uint8_t arm_base(uint32_t word)
{
    return (uint8_t)arm_bits(word, 5, 5);
}

// Such as a nop, a landing pad, or the signing of the link register.
static inline bool arm_is_hint(uint32_t word)
{
    return (word & 0xfffff01f) == ARM_NOP;
}

// `target` receives that of a direct call, branch or jump, and else 0.
enum flow arm_flow(uint32_t word, uint64_t address, uint64_t *target);
bool arm_is_filler(uint32_t word);
// adr and adrp: the address that they compute.
bool arm_takes_address(uint32_t word, uint64_t address, uint64_t *ret);
// add and sub of a constant, in 64 bits: what is added.
bool arm_adds_constant(uint32_t word, int32_t *ret);
// A load or store at a constant distance from its base, which stays: that distance.
bool arm_accesses_at_offset(uint32_t word, int32_t *ret);
// Whether the instruction points the frame pointer at the stack.
bool arm_sets_frame_pointer(uint32_t word);
bool arm_is_signal_return(struct bytes code);

// What a linker puts between a call and its target: an entry of the PLT, or a veneer for a far one.
struct arm_stub {
    size_t size;     // up to and with its jump
    uint64_t slot;   // the word through which it jumps, or 0
    uint64_t target; // or else where it jumps to, if the code tells
    bool pushes;     // two words, as the PLT's header does
};

// False unless `code` begins with one.
bool arm_parse_stub(struct bytes code, uint64_t address, struct arm_stub *ret);

#endif
