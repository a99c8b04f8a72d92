// Asks libunwind what a module's call frame information says. Signal-safe, in shelter, except for
// cfi_init(). `address` is what to look up: an interrupted pc, or a return address minus one.
#ifndef UNWIND_CFI_H
#define UNWIND_CFI_H

#include "unwind/registers.h"
#include "unwind/rule.h"
#include "unwind/stack.h"

// Returns 0 or a negative errno. Without it, it finds no unwind information. `fd` is
// libunwind's file, or -1 to look for that. `is_lazy` leaves most of the work, and some failures,
// to the first question, which a short process never asks.
int cfi_init(int fd, bool is_lazy);
// Does that work now.
int cfi_start(void);
// `is_pinned`: the module cannot be unloaded meanwhile, so its tables are read directly.
rule_t cfi_derive_rule(struct module *module, uintptr_t address, bool is_pinned);
// The function that holds `address`; empty if it is not known.
struct range cfi_function(struct module *module, uintptr_t address);
// Turns a frame's registers into its caller's. Those that the table does not mention stay, even if
// a call may change them: a caller's row that uses one knows that this callee does not.
bool cfi_step(struct module *module, uintptr_t address, struct stack_reader *stack,
              struct register_file *registers);

#endif
