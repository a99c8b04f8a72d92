// tpidr_el0.
#include "arch/arch.h"

#define LIBC_MARK 0x53616d706c657221ULL

static _Thread_local __attribute__((tls_model("initial-exec"))) volatile uint64_t mark = LIBC_MARK;

WITHOUT_THREAD_POINTER void arch_set_thread_pointer(uintptr_t pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

// glibc has a pointer in the first word and nothing in the second. If that fits, the agent's own
// variables are looked at, which only libc gives their first values.
WITHOUT_THREAD_POINTER __attribute__((noinline)) bool arch_has_libc_thread_pointer(void)
{
    const uintptr_t *words = (const uintptr_t *)arch_thread_pointer();
    return (uintptr_t)words >= ARCH_MIN_PAGE_SIZE && words[0] && words[0] != (uintptr_t)words &&
           !words[1] && mark == LIBC_MARK;
}
