// One function's machine code, with the weight of each instruction.
#ifndef ANALYSIS_DISASSEMBLY_H
#define ANALYSIS_DISASSEMBLY_H

#include "analysis/loops.h"
#include "profile/profile.h"

struct instruction_cost {
    uint64_t self, total;      // a call's total has what it called; recursion counts once
    struct symbol_chain chain; // the source that it comes from
    const char *target;        // what it calls, or the variable that it names; or NULL
    bool is_target_sampled;    // the call is indirect, and that is where it went most
    bool is_foreign;           // it is only in a function into which this one was inlined
};

// A stretch of code with samples: the function, a cold part or a clone of it, or one that holds an
// inlined copy.
struct code_piece {
    const struct symbol_function *holder;
    struct decoded_list code;
    struct instruction_cost *costs; // by instruction
    struct loop_list loops;
    uint64_t total;
};

struct disassembly {
    ARRAY(struct code_piece) pieces; // heaviest first
    uint64_t self, total;            // the first with the code that was inlined into it
    struct arena arena;
};

// To be freed even after a failure.
bool disassembly_build(struct disassembly *disassembly, struct recording *recording,
                       const struct profile *profile, uint32_t function, struct error *err);
void disassembly_free(struct disassembly *disassembly);

#endif
