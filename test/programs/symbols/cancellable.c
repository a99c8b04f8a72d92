// A library that makes its system calls in the layers that glibc has had since 2.41.
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>

#define HIDDEN __attribute__((visibility("hidden"), noipa))

static _Thread_local int is_cancelled;

HIDDEN long __syscall_cancel_arch(int *flag, long number, long a, long b, long c);
__asm__(".text\n"
        ".type __syscall_cancel_arch, @function\n"
        "__syscall_cancel_arch:\n"
        "    .cfi_startproc\n"
        "    cmpl $0, (%rdi)\n"
        "    jne abort@PLT\n"
        "    mov %rsi, %rax\n"
        "    mov %rdx, %rdi\n"
        "    mov %rcx, %rsi\n"
        "    mov %r8, %rdx\n"
        "    syscall\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size __syscall_cancel_arch, . - __syscall_cancel_arch\n");

// An internal function that makes one particular call. It is no helper, though it is next to one.
HIDDEN long __internal_syscall_cancel(long a, long b, long c, long d, long e, long f, long number);
HIDDEN long wait_for_futex(int *word)
{
    return __internal_syscall_cancel((long)word, 0, 0, 0, 0, 0, SYS_futex) == -EINTR;
}

HIDDEN long __internal_syscall_cancel(long a, long b, long c, long d, long e, long f, long number)
{
    long result = __syscall_cancel_arch(&is_cancelled, number, a, b, c);
    if (result == -EINTR && is_cancelled)
        abort();
    return result;
}

HIDDEN long __syscall_cancel(long a, long b, long c, long d, long e, long f, long number)
{
    long result = __internal_syscall_cancel(a, b, c, d, e, f, number);
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

long receive(int fd, char *byte)
{
    return __syscall_cancel(fd, (long)byte, 1, 0, 0, 0, SYS_read);
}

long await(int *word)
{
    return wait_for_futex(word) + 1;
}
