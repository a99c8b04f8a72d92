// A recipe gives each of the caller's registers in terms of this frame's. It stands for a table's
// row that fits no rule, or for what analysing the code has found. Signal-safe and lock-free.
//
// Ordering: an entry is written before `is_complete` is released, which readers acquire.
#ifndef UNWIND_RECIPE_H
#define UNWIND_RECIPE_H

#include "arch/effects.h"
#include "unwind/registers.h"
#include "unwind/rule.h"
#include "unwind/stack.h"

enum {
    TERM_MAX_LOADS = 2
};

// Take the base and add the first offset. Then, for each load, take the word there and add the
// next.
struct term {
    uint16_t base; // a register. From ANY_VALUE on, some value that is not known
    uint8_t loads;
    bool is_sum; // that value came from adding registers
    int32_t offsets[TERM_MAX_LOADS + 1];
};

struct recipe {
    struct term registers[ARCH_REGISTER_COUNT];
};

bool term_evaluate(struct term term, const struct register_file *registers,
                   struct stack_reader *stack, uintptr_t *ret);
// Finds the caller's registers that have their bit in `wanted`. False if its stack pointer or
// address stays unknown.
bool recipe_apply(const struct recipe *recipe, struct stack_reader *stack,
                  const struct register_file *registers, uint64_t wanted,
                  struct register_file *ret);

// False unless it is that of an ordinary frame or a signal frame.
bool recipe_as_rule(const struct recipe *recipe, rule_t *ret);

enum {
    NO_RECIPE,
    RECIPE_OF_RECORD, // the function keeps a frame record
};

// What a RULE_NO_CFI remembers of the analysis of its address. A RULE_COMPLEX has only a recipe.
struct finding {
    unsigned recipe;   // an id
    unsigned failures; // searches that found no caller
    // An instruction that follows the address within its function. Many addresses share one.
    uintptr_t landmark;
};

struct finding finding_of(rule_t rule, uintptr_t pc);
rule_t rule_with_finding(rule_t rule, uintptr_t pc, struct finding finding);
// Equal recipes share an id, races aside; NO_RECIPE if there is no more room. In shelter.
unsigned recipes_add(const struct recipe *recipe);
// NULL if the rule has none, or RECIPE_OF_RECORD.
const struct recipe *recipe_of(rule_t rule);

#endif
