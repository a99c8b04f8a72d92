// A rule says, in one word, how to get from an address's frame to its caller's. The cache keeps
// rules by address in fixed tables that all threads share. Signal-safe and lock-free.
//
// Ordering: an entry checks itself, so its two words need no order. But a rule names a module, so
// it is released and acquired.
#ifndef UNWIND_RULE_H
#define UNWIND_RULE_H

#include "arch/rule.h"
#include "format/frame.h"

#include <stdatomic.h>

enum rule_kind {
    RULE_STEP,    // an ordinary frame. This is 0, so the packed rule of a CPU is a rule_t as it is
    RULE_ROOT,    // a thread's first frame, or with offset 1 a coroutine's
    RULE_SIGNAL,  // a signal frame: the interrupted registers lie in a ucontext at sp + offset
    RULE_COMPLEX, // it takes more registers: by a recipe if it has one, else through libunwind
    RULE_NO_CFI,  // its low bits are what analysing the code has found: see recipe.h
    RULE_INVALID, // not an address that a call would return to
};

// Bits 0-44: the CPU's rule, or an offset. 45-47: kind. 48-61: module, as in a frame.
// 62: unloadable. 63: plain.
typedef uint64_t rule_t;

#define RULE_KIND_MASK (7ULL << ARCH_RULE_BITS)
#define RULE_MODULE_MASK ((uint64_t)FRAME_MAX_MODULE << FRAME_ADDRESS_BITS)
#define RULE_UNLOADABLE (1ULL << 62) // the module may be gone, so check before use
// The usual frame, which needs few checks: from sp, in a permanent module, with the return address
// and all other slots inside it.
#define RULE_PLAIN (1ULL << 63)

_Static_assert(RULE_KIND_MASK <= FRAME_ADDRESS_MASK && RULE_MODULE_MASK < RULE_UNLOADABLE,
               "a rule's fields must not overlap");

// For any kind but RULE_STEP.
static inline rule_t rule_make(enum rule_kind kind, uint32_t offset)
{
    return (uint64_t)kind << ARCH_RULE_BITS | offset;
}

// False if the CPU's rules cannot say that.
static inline bool rule_of_row(struct frame_row row, rule_t *ret)
{
    struct arch_rule step;
    bool fits = arch_rule_of_row(row, &step);
    *ret = arch_rule_pack(step);
    return fits;
}

static inline enum rule_kind rule_kind(rule_t rule)
{
    return (enum rule_kind)((rule & RULE_KIND_MASK) >> ARCH_RULE_BITS);
}

static inline uint32_t rule_offset(rule_t rule)
{
    return (uint32_t)rule;
}

// No call precedes the code that a handler or a coroutine returns to.
static inline bool rule_follows_no_call(rule_t rule)
{
    return rule_kind(rule) == RULE_SIGNAL || (rule_kind(rule) == RULE_ROOT && rule_offset(rule));
}

static inline struct arch_rule rule_step(rule_t rule)
{
    return arch_rule_unpack(rule);
}

// `check` mixes the address with the rule, so an entry torn by two writers matches nothing.
struct rule_entry {
    _Atomic uint64_t check, rule;
};

struct rule_set {
    _Alignas(32) struct rule_entry ways[2];
};

enum {
    RETURN_RULE_SETS = 8192,
    EXACT_RULE_SETS = 2048,
};

// Interrupted addresses are many and rarely repeat, so they must not evict return addresses.
extern struct rule_set return_rules[RETURN_RULE_SETS], exact_rules[EXACT_RULE_SETS];

// Low address bits are hash enough, and keep one library's rules on few pages.
static inline struct rule_set *rule_set_for(uintptr_t address, bool exact)
{
    const unsigned spacing = ARCH_INSTRUCTION_ALIGNMENT > 2 ? ARCH_INSTRUCTION_ALIGNMENT : 2;
    return exact ? &exact_rules[address / spacing % EXACT_RULE_SETS]
                 : &return_rules[address / 8 % RETURN_RULE_SETS];
}

static inline uint64_t rule_check(uintptr_t address, rule_t rule)
{
    return address ^ rule * 0x9e3779b97f4a7c15ULL;
}

static inline bool rule_entry_read(struct rule_entry *entry, uintptr_t address, rule_t *ret)
{
    *ret = atomic_load_explicit(&entry->rule, memory_order_acquire);
    return atomic_load_explicit(&entry->check, memory_order_relaxed) == rule_check(address, *ret);
}

// An empty entry reads as the rule 0 for the address 0, a frame of no size, which no walk accepts.
static inline bool rule_cache_find(uintptr_t address, bool exact, rule_t *ret)
{
    struct rule_set *set = rule_set_for(address, exact);
    return __builtin_expect(rule_entry_read(&set->ways[0], address, ret), true) ||
           rule_entry_read(&set->ways[1], address, ret);
}

void rule_cache_store(uintptr_t address, bool exact, rule_t rule);

#endif
