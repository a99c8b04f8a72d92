// x86-64: what arch/rule.h asks for. Signal-safe.
//
// A call pushes its return address, so that is always the word below the CFA.
#ifndef ARCH_X86_64_RULE_H
#define ARCH_X86_64_RULE_H

// Bits 0-31: offset. 32-43: fp slot. 44: from fp.
enum {
    X86_FP_SLOT_SHIFT = 32,
    X86_MAX_FP_SLOT = 0xfff,
    X86_FROM_FP_SHIFT = 44,
};

struct arch_saves {
    uint16_t fp_distance; // in bytes
};

struct arch_rule {
    bool from_fp;
    uint32_t offset;
    struct arch_saves saves;
};

static inline bool arch_rule_of_row(struct frame_row row, struct arch_rule *ret)
{
    *ret = (struct arch_rule){
        row.from_fp, (uint32_t)row.offset, {(uint16_t)(row.fp_slot * sizeof(uintptr_t))}};
    return row.offset <= INT32_MAX && row.offset % sizeof(uintptr_t) == 0 && row.return_slot == 1 &&
           row.fp_slot <= X86_MAX_FP_SLOT;
}

static inline uint64_t arch_rule_pack(struct arch_rule rule)
{
    return (uint64_t)rule.from_fp << X86_FROM_FP_SHIFT |
           rule.saves.fp_distance / sizeof(uintptr_t) << X86_FP_SLOT_SHIFT | rule.offset;
}

static inline struct arch_rule arch_rule_unpack(uint64_t word)
{
    return (struct arch_rule){word >> X86_FROM_FP_SHIFT & 1,
                              (uint32_t)word,
                              {(word >> X86_FP_SLOT_SHIFT & X86_MAX_FP_SLOT) * sizeof(uintptr_t)}};
}

static inline struct arch_rule arch_entry_rule(void)
{
    return (struct arch_rule){.offset = sizeof(uintptr_t)};
}

// A record is the caller's frame pointer, then the return address.
static inline struct arch_rule arch_record_rule(void)
{
    return (struct arch_rule){
        .from_fp = true, .offset = 2 * sizeof(uintptr_t), .saves = {2 * sizeof(uintptr_t)}};
}

static inline bool arch_saves_return(struct arch_saves saves)
{
    (void)saves;
    return true;
}

static inline size_t arch_saves_fp(struct arch_saves saves)
{
    return saves.fp_distance;
}

static inline size_t arch_saves_reach(struct arch_saves saves)
{
    return arch_saves_fp(saves);
}

static inline bool arch_step_advances(struct arch_saves saves, const struct registers *at,
                                      uintptr_t cfa)
{
    (void)saves;
    return cfa > at->sp;
}

ARCH_STEP_INLINE bool arch_step_return(struct arch_saves saves, struct registers *at, uintptr_t cfa,
                                       read_word_fn *read, void *reader)
{
    (void)saves;
    at->sp = cfa;
    return read(reader, arch_return_place(at), &at->pc);
}

#endif
