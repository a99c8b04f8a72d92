#ifndef ARCH_FAULT_H
#define ARCH_FAULT_H

#include "arch/arch.h"

// Whether the instruction is about to be tried again, as it is after a page fault.
bool arch_context_left_fault(const ucontext_t *context);

#endif
