#include "arch/bare_thread.h"

#include "arch/arch.h"

#include <sched.h>
#include <sys/syscall.h>

static _Thread_local __attribute__((tls_model("initial-exec"))) char landmark;

// Variables lie above the thread pointer, the agent's beyond those of the program.
size_t arch_bare_thread_locals_size(void)
{
    size_t size = (uintptr_t)&landmark - arch_thread_pointer() + AGENT_LOCALS_SIZE;
    return (size + ARCH_MIN_PAGE_SIZE - 1) / ARCH_MIN_PAGE_SIZE * ARCH_MIN_PAGE_SIZE;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes to *tid.
long arch_bare_thread_start(unsigned long flags, void (*function)(void), char *memory, size_t size,
                            atomic_int *tid)
{
    char *stack_top = memory + size - arch_bare_thread_locals_size();
    register unsigned long x0 __asm__("x0") =
        flags | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    register char *x1 __asm__("x1") = stack_top;
    register atomic_int *x2 __asm__("x2") = tid;
    register char *x3 __asm__("x3") = stack_top; // the thread pointer
    register atomic_int *x4 __asm__("x4") = tid;
    register void (*x5)(void) __asm__("x5") = function;
    register long x8 __asm__("x8") = SYS_clone;
    __asm__ volatile("svc #0\n"
                     "cbnz x0, 1f\n"
                     "mov x29, #0\n"
                     "blr x5\n"
                     "dmb ish\n" // the kernel's store to *tid releases nothing
                     "mov x0, #0\n"
                     "mov x8, %[exit]\n"
                     "svc #0\n"
                     "1:"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8), [exit] "i"(SYS_exit)
                     : "memory");
    return (long)x0;
}
