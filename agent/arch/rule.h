// How a CPU gets from an ordinary frame to its caller's. Signal-safe, and inlined into the walk.
//
// The CFA is the caller's stack pointer. Each CPU has its own two types:
// - struct arch_saves, of a few bytes, says where the caller's registers are.
// - struct arch_rule has those as `saves`, and the CFA as `offset` from sp, or if `from_fp` from
// fp.
#ifndef ARCH_RULE_H
#define ARCH_RULE_H

#include "arch/arch.h"

enum {
    ARCH_RULE_BITS = 45
};

// What a row of an unwind table says, on any CPU. Slots count words below the CFA, and are 0 for a
// value that is still in its register.
struct frame_row {
    bool from_fp;
    uint64_t offset, fp_slot, return_slot;
};

struct arch_saves;
struct arch_rule;
typedef bool read_word_fn(void *reader, uintptr_t address, uintptr_t *ret);

// So that a step's reader is inlined too.
#define ARCH_STEP_INLINE static inline __attribute__((always_inline))

// False if no rule can say that.
static inline bool arch_rule_of_row(struct frame_row row, struct arch_rule *ret);
// To and from the low ARCH_RULE_BITS of a word. The word 0 advances only by a link register.
static inline uint64_t arch_rule_pack(struct arch_rule rule);
static inline struct arch_rule arch_rule_unpack(uint64_t word);
// The rule at a function's first instruction.
static inline struct arch_rule arch_entry_rule(void);
// The rule that follows a frame pointer to its frame record.
static inline struct arch_rule arch_record_rule(void);
// For an instruction where no frame record is in place yet or any more: a PLT stub, a prologue, a
// return. False for any other.
bool arch_frameless_rule(const uint8_t code[ARCH_PEEK_SIZE], struct arch_rule *ret);
// For the instruction in the middle of `code`, if it belongs to a linker's stub that has no table.
bool arch_stub_rule(const uint8_t code[2 * ARCH_STUB_SIZE], struct arch_rule *ret);

// Whether the return address is on the stack, and not in a link register.
static inline bool arch_saves_return(struct arch_saves saves);
// How many bytes below the CFA the caller's frame pointer is; 0 if it is still in place.
static inline size_t arch_saves_fp(struct arch_saves saves);
// A step reads no farther below the CFA than this many bytes, or than one word if that is more.
static inline size_t arch_saves_reach(struct arch_saves saves);
// Whether a step to `cfa` can be made and gets a walk further. Only one that uses up a link
// register may leave the stack pointer where it is.
static inline bool arch_step_advances(struct arch_saves saves, const struct registers *at,
                                      uintptr_t cfa);
// Turns all registers but the frame pointer into the caller's. False if a read fails.
ARCH_STEP_INLINE bool arch_step_return(struct arch_saves saves, struct registers *at, uintptr_t cfa,
                                       read_word_fn *read, void *reader);

#if defined(__x86_64__)
#include "arch/x86_64/rule.h"
#elif defined(__aarch64__)
#include "arch/aarch64/rule.h"
#endif

static inline uintptr_t arch_rule_cfa(struct arch_rule rule, const struct registers *at)
{
    return (rule.from_fp ? at->fp : at->sp) + rule.offset;
}

// Turns all registers into the caller's. False if a read fails.
ARCH_STEP_INLINE bool arch_step(struct arch_saves saves, struct registers *at, uintptr_t cfa,
                                read_word_fn *read, void *reader)
{
    return arch_step_return(saves, at, cfa, read, reader) &&
           (!arch_saves_fp(saves) || read(reader, cfa - arch_saves_fp(saves), &at->fp));
}

#endif
