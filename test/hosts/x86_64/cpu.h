// See ../cpu.h.
#ifndef X86_64_CPU_H
#define X86_64_CPU_H

#include <asm/prctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CONTEXT_PC(context) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RIP])
#define CONTEXT_SP(context) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RSP])
#define CONTEXT_FP(context) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RBP])

#define LEAST_THREAD_STACK (16 * 1024)
#define CALL_PUSHES 1 // its return address
#define CALL_OF_PAUSE SYS_pause

#define COUNT_DOWN_CODE "1: dec %rdi\njnz 1b\n" // the first argument
#define CALL_CODE(function) "call " #function "@PLT\n"
#define JUMP_CODE(function) "jmp " #function "\n"
#define CALL_ARGUMENT_CODE "call *%rdi\n"
#define JUMP_TO_ARGUMENT_CODE "jmp *%rdi\n"
#define BREAKPOINT_CODE "xor %ecx, %ecx\nint3\n"
#define BREAKPOINT() __asm__ volatile("int3")
#define FRAMED_CODE(code) "push %rbp\nmov %rsp, %rbp\n" code "pop %rbp\nret\n"
// The same instructions at the same places, without the frame.
#define UNFRAMED_CODE(code) "nop\nnop\nnop\nnop\n" code "nop\nret\n"
// No walk gets past this: it has no frame pointer, and its frame's size is computed.
#define OPAQUE_CODE(code) \
    "push %rbp\nxor %ebp, %ebp\nsub %rbp, %rsp\n" code "add %rbp, %rsp\npop %rbp\nret\n"
// It has no frame, and hides that from analysis.
#define HIDDEN_LEAF_CODE(code) "xor %eax, %eax\n" code "add %rax, %rsp\nret\n"

// A system call that no preloaded library can see. Returns a negative errno on failure.
static inline __attribute__((always_inline)) long inline_syscall(long number, long a, long b,
                                                                 long c, long d)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
                     : "rcx", "r11", "memory");
    return number;
}

// The kernel leaves such a call at its syscall instruction, whose end is in rcx.
static inline int will_restart_call(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RCX] == CONTEXT_PC(context) + 2;
}

// For a handler of BREAKPOINT_CODE's signal.
static inline void pass_breakpoint(void *context)
{
    (void)context;
}

static inline __attribute__((always_inline)) uintptr_t get_thread_pointer(void)
{
    uintptr_t pointer = 1;
    inline_syscall(SYS_arch_prctl, ARCH_GET_FS, (long)&pointer, 0, 0);
    return pointer;
}

static inline __attribute__((always_inline)) void set_thread_pointer(uintptr_t pointer)
{
    inline_syscall(SYS_arch_prctl, ARCH_SET_FS, (long)pointer, 0, 0);
}

static inline __attribute__((always_inline)) void set_thread_pointer_by_libc(uintptr_t pointer)
{
    syscall(SYS_arch_prctl, ARCH_SET_FS, pointer);
}

// The time stamp counter and, where the CPU can, cpuid. Returns 0 on success.
static inline int enter_cpu_modes(void)
{
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    return prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

static inline void spin_politely(void)
{
    __builtin_ia32_pause();
}

static inline unsigned get_rounding(void)
{
    return __builtin_ia32_stmxcsr() >> 13;
}

static inline void round_towards_zero(void)
{
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 3 << 13);
}

#endif
