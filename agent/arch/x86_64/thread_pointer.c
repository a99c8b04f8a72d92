// The base of %fs.
#include "arch/arch.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/syscall.h>

bool arch_reads_thread_pointer;

void arch_init(unsigned long (*auxiliary_value)(unsigned long type))
{
    arch_reads_thread_pointer = auxiliary_value(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

WITHOUT_THREAD_POINTER uintptr_t arch_ask_thread_pointer(void)
{
    uintptr_t pointer = 0;
    arch_syscall(SYS_arch_prctl, ARCH_GET_FS, (long)&pointer, 0, 0, 0, 0);
    return pointer;
}

WITHOUT_THREAD_POINTER void arch_set_thread_pointer(uintptr_t pointer)
{
    if (arch_reads_thread_pointer)
        __asm__ volatile("wrfsbase %0" : : "r"(pointer) : "memory");
    else
        arch_syscall(SYS_arch_prctl, ARCH_SET_FS, (long)pointer, 0, 0, 0, 0);
}

// The ABI has the first word point to itself, and glibc the third too.
WITHOUT_THREAD_POINTER bool arch_has_libc_thread_pointer(void)
{
    if (!arch_reads_thread_pointer)
        return true;
    uintptr_t pointer = arch_thread_pointer();
    const uintptr_t *words = (const uintptr_t *)pointer;
    return pointer >= ARCH_MIN_PAGE_SIZE && words[0] == pointer && words[2] == pointer;
}
