#include "arch/effects.h"

#include "arch/aarch64/encoding.h"

enum {
    WORD = sizeof(uintptr_t),
    ZERO = ARM_SP,
};

static void add(struct effects *ret, enum effect_kind kind, unsigned subject, unsigned base,
                int32_t offset)
{
    ret->items[ret->count++] =
        (struct effect){(uint8_t)kind, (uint8_t)subject, (uint8_t)base, offset};
}

static void overwrite(struct effects *ret, unsigned number)
{
    ret->overwritten |= number == ZERO ? 0 : 1ULL << number;
}

// For the instructions in which 31 is the stack pointer, unless they set the flags.
static void overwrite_or_sp(struct effects *ret, unsigned number, bool sets_flags)
{
    ret->overwritten |= number == ZERO && sets_flags ? 0 : 1ULL << number;
}

static void set_address(struct effects *ret, enum effect_kind kind, unsigned subject,
                        uint64_t distance_from_next)
{
    if (subject != ZERO && (int64_t)distance_from_next == (int32_t)distance_from_next)
        add(ret, kind, subject, ARCH_REGISTER_PC, (int32_t)distance_from_next);
    else
        overwrite(ret, subject);
}

static void compute_with_constant(uint32_t word, uintptr_t address, struct effects *ret)
{
    enum {
        ADD = 2,
        ADD_WITH_TAG = 3,
        LOGICAL = 4
    };
    unsigned subject = arm_subject(word), group = arm_bits(word, 23, 3);
    uint64_t taken;
    int32_t offset;
    if ((word & 0xffe00000) == 0xd2800000) // mov
        ret->constant = (int32_t)arm_bits(word, 5, 16);
    if (arm_takes_address(word, address, &taken))
        set_address(ret, EFFECT_SET, subject, taken - (address + ret->size));
    else if (arm_adds_constant(word, &offset))
        add(ret, EFFECT_SET, subject, arm_base(word), offset);
    else if (group == ADD || group == ADD_WITH_TAG)
        overwrite_or_sp(ret, subject, arm_bits(word, 29, 1));
    else if (group == LOGICAL)
        overwrite_or_sp(ret, subject, arm_bits(word, 29, 2) == 3);
    else
        overwrite(ret, subject);
}

static void compute_with_registers(uint32_t word, struct effects *ret)
{
    unsigned subject = arm_subject(word), source = arm_bits(word, 16, 5);
    bool only_compares = (word & 0x1fe00000) == 0x1a400000, signs = word >> 16 == 0xdac1;
    ret->adds = (word & 0x7f000000) == 0x0b000000;
    if ((word & 0xbfe0ffff) == 0x8b2063ff) {
        ret->stack_direction = arm_bits(word, 30, 1) ? -1 : 1;
        ret->stack_operand = (uint8_t)source;
    }
    if ((word & 0xffe0ffe0) == 0xaa0003e0 && subject != ZERO && source != ZERO) // mov
        add(ret, EFFECT_SET, subject, source, 0);
    else if ((word & 0x1fe00000) == 0x0b200000) // add and sub with an extended register
        overwrite_or_sp(ret, subject, arm_bits(word, 29, 1));
    else if (!only_compares && !signs)
        overwrite(ret, subject);
}

struct access {
    bool loads, is_word, is_vector;
    bool moves_before, moves_after; // its base, by the offset
    unsigned base;
    int32_t offset;
};

static void transfer(const struct access *access, unsigned subject, int32_t further,
                     struct effects *ret)
{
    int32_t offset = (access->moves_after ? 0 : access->offset) + further;
    if (access->is_vector)
        return;
    if (!access->loads && access->is_word)
        add(ret, EFFECT_STORE, subject == ZERO ? ANY_VALUE : subject, access->base, offset);
    else if (access->loads && access->is_word && subject != ZERO)
        add(ret, EFFECT_LOAD, subject, access->base, offset);
    else if (access->loads)
        overwrite(ret, subject);
}

static void move_base(const struct access *access, struct effects *ret)
{
    if (access->moves_before || access->moves_after)
        add(ret, EFFECT_SET, access->base, access->base, access->offset);
}

static void access_pair(uint32_t word, struct effects *ret)
{
    bool is_vector = arm_bits(word, 26, 1);
    unsigned size = is_vector ? 4U << (word >> 30) : 4U << (word >> 31);
    unsigned first = arm_subject(word), second = arm_bits(word, 10, 5);
    struct access access = {.loads = arm_bits(word, 22, 1),
                            .is_word = size == WORD,
                            .is_vector = is_vector,
                            .moves_before = arm_bits(word, 23, 2) == 3,
                            .moves_after = arm_bits(word, 23, 2) == 1,
                            .base = arm_base(word),
                            .offset = arm_signed_bits(word, 15, 7) * (int32_t)size};
    // A load into the base comes last.
    if (first == access.base)
        transfer(&access, second, (int32_t)size, ret);
    transfer(&access, first, 0, ret);
    if (first != access.base)
        transfer(&access, second, (int32_t)size, ret);
    move_base(&access, ret);
}

static void access_one(uint32_t word, struct effects *ret)
{
    bool is_wide = word >> 30 == 3, prefetches = is_wide && arm_bits(word, 22, 2) == 2;
    unsigned mode = arm_bits(word, 10, 2);
    struct access access = {.loads = arm_bits(word, 22, 2) && !prefetches,
                            .is_word = is_wide && !prefetches,
                            .is_vector = arm_bits(word, 26, 1),
                            .base = arm_base(word)};
    if (!arm_accesses_at_offset(word, &access.offset)) {
        bool has_index = arm_bits(word, 21, 1), is_atomic = has_index && mode != 2;
        access.offset = arm_signed_bits(word, 12, 9);
        access.moves_after = !has_index && mode == 1;
        access.moves_before = !has_index && mode == 3;
        access.is_word &= !has_index;
        access.loads |= is_atomic;
    }
    transfer(&access, arm_subject(word), 0, ret);
    move_base(&access, ret);
}

static void access_exclusively(uint32_t word, struct effects *ret)
{
    bool loads = arm_bits(word, 22, 1), is_ordered = arm_bits(word, 23, 1);
    bool is_pair_or_swap = arm_bits(word, 21, 1);
    if (loads && !(is_ordered && is_pair_or_swap))
        overwrite(ret, arm_subject(word));
    if (loads && is_pair_or_swap)
        overwrite(ret, arm_bits(word, 10, 5));
    overwrite(ret, arm_bits(word, 16, 5)); // the status or the old value; 31 where there is none
}

// Structures of vectors may move their base, by their size or by a register.
static void access_structures(uint32_t word, struct effects *ret)
{
    static const uint8_t vectors[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    int32_t size = vectors[arm_bits(word, 12, 4)] * (WORD << arm_bits(word, 30, 1));
    bool is_by_size = !arm_bits(word, 24, 1) && arm_bits(word, 16, 5) == ZERO;
    if (arm_bits(word, 23, 1) && is_by_size)
        add(ret, EFFECT_SET, arm_base(word), arm_base(word), size);
    else if (arm_bits(word, 23, 1))
        overwrite_or_sp(ret, arm_base(word), false);
}

static void access_memory(uint32_t word, struct effects *ret)
{
    bool is_vector = arm_bits(word, 26, 1);
    switch (arm_bits(word, 28, 2)) {
    case 0:
        (is_vector ? access_structures : access_exclusively)(word, ret);
        break;
    case 1: // from a place near the code, or with release and acquire
        if (word >> 24 == 0x58)
            set_address(ret, EFFECT_LOAD, arm_subject(word),
                        (uint64_t)((int64_t)arm_signed_bits(word, 5, 19) - 1) *
                            ARM_INSTRUCTION_SIZE);
        else if (!is_vector && word >> 24 != 0xd8 &&
                 (!arm_bits(word, 24, 1) || arm_bits(word, 22, 2)))
            overwrite(ret, arm_subject(word));
        break;
    case 2:
        access_pair(word, ret);
        break;
    default:
        access_one(word, ret);
    }
}

static void control(uint32_t word, struct effects *ret)
{
    bool reads_system_register = (word & 0xffe00000) == 0xd5200000;
    bool returns_signed = ret->flow == FLOW_RETURN && arm_bits(word, 11, 1);
    if (ret->flow == FLOW_INDIRECT_JUMP || ret->flow == FLOW_RETURN)
        add(ret, EFFECT_SET, ARCH_REGISTER_PC, returns_signed ? ARM_LR : arm_base(word), 0);
    else if (ret->flow == FLOW_CALL)
        overwrite(ret, ARM_LR);
    else if (word == ARM_SYSTEM_CALL)
        overwrite(ret, ARCH_REGISTER_RESULT);
    else if (reads_system_register)
        overwrite(ret, arm_subject(word));
}

// Conversions and moves to a general register.
static void compute_with_vectors(uint32_t word, struct effects *ret)
{
    unsigned operation = arm_bits(word, 16, 3);
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    bool is_to_vector = operation == 2 || operation == 3 || operation == 7;
    if ((converts && !is_to_vector) || (word & 0xbfe0ec00) == 0x0e002c00)
        overwrite(ret, arm_subject(word));
}

// Sums with the length of a scalable vector, and counts of its elements.
static void compute_with_length(uint32_t word, struct effects *ret)
{
    if ((word & 0xffa0f000) == 0x04205000)
        overwrite_or_sp(ret, arm_subject(word), false);
    else if ((word & 0xfffff000) == 0x04bf5000 || (word & 0xff20e000) == 0x0420e000)
        overwrite(ret, arm_subject(word));
}

bool arch_effects(struct bytes code, uintptr_t address, struct effects *ret)
{
    uint32_t word = arm_word(code, 0);
    unsigned group = arm_bits(word, 25, 4);
    *ret = (struct effects){.size = ARM_INSTRUCTION_SIZE, .is_filler = arm_is_filler(word)};
    ret->flow = arm_flow(word, address, &ret->target);
    if (code.size < ARM_INSTRUCTION_SIZE || address % ARM_INSTRUCTION_SIZE || group == 1 ||
        group == 3)
        return false;
    if (group >> 1 == 4)
        compute_with_constant(word, address, ret);
    else if (group >> 1 == 5)
        control(word, ret);
    else if ((group & 5) == 4)
        access_memory(word, ret);
    else if ((group & 7) == 5)
        compute_with_registers(word, ret);
    else if ((group & 7) == 7)
        compute_with_vectors(word, ret);
    else if (group == 2)
        compute_with_length(word, ret);
    return true;
}
