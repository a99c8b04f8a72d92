// Finds the rule for an address: in the cache, else from its module. Signal-safe. A cached rule
// costs no system call and no lock.
#ifndef UNWIND_LOOKUP_H
#define UNWIND_LOOKUP_H

#include "unwind/module.h"
#include "unwind/rule.h"

// `address` is where coroutines return to, and so their root.
void lookup_set_coroutine_root(uintptr_t address);
// `exact`: `pc` was interrupted, and is no return address. `is_running`: the calling thread is
// executing there, which keeps its module loaded.
rule_t lookup_rule(uintptr_t pc, bool exact, bool is_running);
// The function that holds `address`; empty if no unwind information tells. Never cached.
struct range lookup_function(uintptr_t address);
// Whether the instruction before `address` is a call. *target is 0 for an indirect one.
bool lookup_call(uintptr_t address, uintptr_t *target);

#endif
