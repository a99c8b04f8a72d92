// Walks a stopped thread's stack with libdw, as far as unwind tables lead.
#ifndef ATTACH_BACKTRACE_H
#define ATTACH_BACKTRACE_H

#include "attach/cpu.h"
#include "attach/target.h"

struct backtrace {
    ARRAY(uint64_t) addresses; // from the innermost frame on; each lies within its instruction
    ARRAY(uint64_t) places;    // of each: where on the stack that return address lies, or 0
    bool has_signal_frame;
    bool is_whole;
};

// Copies the tables beforehand, so that no thread need stand still for that. `target` must outlive
// it.
struct unwinder *unwinder_create(const struct target *target);
void unwinder_destroy(struct unwinder *unwinder);
// Lasts until the next call.
const struct backtrace *unwinder_walk(struct unwinder *unwinder,
                                      const struct cpu_registers *registers);
// Where the function around the address starts, by the tables; 0 if they do not say.
uint64_t unwinder_function_at(const struct unwinder *unwinder, uint64_t address);

#endif
