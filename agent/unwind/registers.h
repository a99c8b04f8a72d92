// All the general registers of one frame, as far as they are known. Signal-safe.
#ifndef UNWIND_REGISTERS_H
#define UNWIND_REGISTERS_H

#include "arch/arch.h"

// A frame pointer that is not known, as in a sleeping thread, until some frame is found to have
// saved it.
#define UNKNOWN_FP UINTPTR_MAX

#define KEPT_BIT(member, number) | 1ULL << (number)
// A bit for each that a walk keeps.
#define KEPT_REGISTERS (0 ARCH_KEPT_REGISTERS(KEPT_BIT))

struct register_file {
    uintptr_t values[ARCH_REGISTER_COUNT]; // by DWARF number
    uint64_t known;                        // a bit for each
};

static inline void register_file_put(struct register_file *file, unsigned number, uintptr_t value)
{
    file->values[number] = value;
    file->known |= 1ULL << number;
}

static inline void register_file_init(struct register_file *file, struct registers at)
{
    file->known = 0;
#define PUT(member, number) register_file_put(file, number, at.member);
    ARCH_KEPT_REGISTERS(PUT)
#undef PUT
    if (at.fp == UNKNOWN_FP)
        file->known &= ~(1ULL << ARCH_REGISTER_FP);
}

static inline struct registers register_file_kept(const struct register_file *file)
{
    struct registers at = {.fp = UNKNOWN_FP};
#define GET(member, number)        \
    if (file->known >> (number)&1) \
        at.member = file->values[number];
    ARCH_KEPT_REGISTERS(GET)
#undef GET
    return at;
}

#endif
