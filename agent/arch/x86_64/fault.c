#include "arch/fault.h"

// The CPU sets the resume flag for a fault, and also when it interrupts a string instruction.
bool arch_context_left_fault(const ucontext_t *context)
{
    enum {
        RESUME_FLAG = 1 << 16
    };
    return context->uc_mcontext.gregs[REG_EFL] & RESUME_FLAG;
}
