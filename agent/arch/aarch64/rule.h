// 64-bit ARM: what arch/rule.h asks for. Signal-safe.
//
// A call leaves its return address in the link register. A function that saves it may do so
// anywhere in its frame: GCC at the bottom, Clang at the top.
#ifndef ARCH_AARCH64_RULE_H
#define ARCH_AARCH64_RULE_H

// Bits 0-19: offset, in words. 20-39: return slot. 40-43: the fp slot less the return slot, signed,
// or 0 for none. 44: from fp.
enum {
    ARM_SLOT_BITS = 20,
    ARM_MAX_SLOT = (1 << ARM_SLOT_BITS) - 1,
    ARM_FP_GAP_SHIFT = 2 * ARM_SLOT_BITS,
    ARM_FP_GAP_BITS = 4,
    ARM_FROM_FP_SHIFT = ARM_FP_GAP_SHIFT + ARM_FP_GAP_BITS,
};

struct arch_saves {
    uint32_t fp_distance, return_distance; // in bytes
};

struct arch_rule {
    bool from_fp;
    uint32_t offset;
    struct arch_saves saves;
};

static inline bool arch_rule_of_row(struct frame_row row, struct arch_rule *ret)
{
    const uint64_t word = sizeof(uintptr_t), widest_gap = (1 << (ARM_FP_GAP_BITS - 1)) - 1;
    uint64_t gap = row.fp_slot - row.return_slot;
    *ret = (struct arch_rule){row.from_fp,
                              (uint32_t)row.offset,
                              {(uint32_t)(row.fp_slot * word), (uint32_t)(row.return_slot * word)}};
    return row.offset % word == 0 && row.offset / word <= ARM_MAX_SLOT &&
           row.return_slot <= ARM_MAX_SLOT &&
           (!row.fp_slot || (gap && gap + widest_gap <= 2 * widest_gap));
}

static inline uint64_t arch_rule_pack(struct arch_rule rule)
{
    const uint64_t word = sizeof(uintptr_t), return_slot = rule.saves.return_distance / word;
    uint64_t gap = rule.saves.fp_distance ? rule.saves.fp_distance / word - return_slot : 0;
    return (uint64_t)rule.from_fp << ARM_FROM_FP_SHIFT |
           gap % (1 << ARM_FP_GAP_BITS) << ARM_FP_GAP_SHIFT | return_slot << ARM_SLOT_BITS |
           rule.offset / word;
}

static inline struct arch_rule arch_rule_unpack(uint64_t word)
{
    const uint32_t size = sizeof(uintptr_t), return_slot = word >> ARM_SLOT_BITS & ARM_MAX_SLOT;
    int64_t gap = (int64_t)(word << (64 - ARM_FROM_FP_SHIFT)) >> (64 - ARM_FP_GAP_BITS);
    return (struct arch_rule){word >> ARM_FROM_FP_SHIFT & 1,
                              (word & ARM_MAX_SLOT) * size,
                              {gap ? (return_slot + (uint32_t)gap) * size : 0, return_slot * size}};
}

static inline struct arch_rule arch_entry_rule(void)
{
    return (struct arch_rule){0};
}

// A record is the caller's frame pointer, then the return address.
static inline struct arch_rule arch_record_rule(void)
{
    return (struct arch_rule){.from_fp = true,
                              .offset = 2 * sizeof(uintptr_t),
                              .saves = {2 * sizeof(uintptr_t), sizeof(uintptr_t)}};
}

static inline bool arch_saves_return(struct arch_saves saves)
{
    return saves.return_distance;
}

static inline size_t arch_saves_fp(struct arch_saves saves)
{
    return saves.fp_distance;
}

static inline size_t arch_saves_reach(struct arch_saves saves)
{
    return saves.fp_distance > saves.return_distance ? saves.fp_distance : saves.return_distance;
}

static inline bool arch_step_advances(struct arch_saves saves, const struct registers *at,
                                      uintptr_t cfa)
{
    return arch_saves_return(saves) ? cfa > at->sp : at->lr && cfa >= at->sp;
}

ARCH_STEP_INLINE bool arch_step_return(struct arch_saves saves, struct registers *at, uintptr_t cfa,
                                       read_word_fn *read, void *reader)
{
    uintptr_t word = at->lr, place = arch_saves_return(saves) ? cfa - saves.return_distance : 0;
    if (arch_saves_return(saves) && !read(reader, place, &word))
        return false;
    at->pc = arch_return_address(word);
    at->sp = cfa;
    arch_reach_caller(at, place);
    return true;
}

#endif
