#include "arch/bare_thread.h"

#include "arch/arch.h"

#include <sched.h>
#include <sys/syscall.h>

enum {
    // Compiled code reads the block's own address from its first word, and the stack's canary.
    CONTROL_BLOCK_SIZE = 64,
};

static _Thread_local __attribute__((tls_model("initial-exec"))) char landmark;

// Variables lie below the thread pointer, the agent's beyond those of the program.
size_t arch_bare_thread_locals_size(void)
{
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    size_t size = pointer - (uintptr_t)&landmark + AGENT_LOCALS_SIZE + CONTROL_BLOCK_SIZE;
    return (size + ARCH_MIN_PAGE_SIZE - 1) / ARCH_MIN_PAGE_SIZE * ARCH_MIN_PAGE_SIZE;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes to *tid.
long arch_bare_thread_start(unsigned long flags, void (*function)(void), char *memory, size_t size,
                            atomic_int *tid)
{
    void **control_block = (void **)(memory + size - CONTROL_BLOCK_SIZE);
    char *stack_top = memory + size - arch_bare_thread_locals_size();
    *control_block = control_block;
    flags |= CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;

    register atomic_int *r10 __asm__("r10") = tid;
    register void *r8 __asm__("r8") = control_block;
    register void (*r9)(void) __asm__("r9") = function;
    long result;
    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "xor %%ebp, %%ebp\n"
                     "call *%%r9\n"
                     "xor %%edi, %%edi\n"
                     "mov %[exit], %%eax\n"
                     "syscall\n"
                     "1:"
                     : "=a"(result)
                     : "a"(SYS_clone), "D"(flags), "S"(stack_top), "d"(tid), "r"(r10), "r"(r8),
                       "r"(r9), [exit] "i"(SYS_exit)
                     : "rcx", "r11", "memory");
    return result;
}
