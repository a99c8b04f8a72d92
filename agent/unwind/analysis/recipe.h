// A recipe is what analysing a function's code yields in the place of an unwind table's row: each
// of the caller's registers, in terms of this frame's. Signal-safe and lock-free.
#ifndef UNWIND_ANALYSIS_RECIPE_H
#define UNWIND_ANALYSIS_RECIPE_H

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

// Sets *reads to the smallest range that holds it and the words that were read.
bool term_evaluate(struct term term, const struct register_file *registers,
                   struct stack_reader *stack, struct range *reads, uintptr_t *ret);
// Turns a frame's registers into its caller's. False, and nothing is changed, unless that puts the
// caller's frame further up the same stack.
bool recipe_apply(const struct recipe *recipe, struct stack_reader *stack,
                  struct register_file *registers);

enum {
    NO_RECIPE,
    RECIPE_OF_RECORD, // the function keeps a frame record
};

// What a RULE_NO_CFI remembers of the analysis of its address.
struct finding {
    unsigned recipe;   // an id
    unsigned failures; // searches that found no caller
    // An instruction that follows the address within its function. Many addresses share one.
    uintptr_t landmark;
};

struct finding finding_of(rule_t rule, uintptr_t pc);
rule_t rule_with_finding(rule_t rule, uintptr_t pc, struct finding finding);
// Equal recipes get the same id; NO_RECIPE if there is no more room. In shelter.
unsigned recipes_add(const struct recipe *recipe);
// NULL for the two ids above.
const struct recipe *recipes_get(unsigned id);

#endif
