// The twin of ../x86_64/cpu.h, which says what each of these is for.
#ifndef AARCH64_CPU_H
#define AARCH64_CPU_H

#include <sys/prctl.h>

#define CONTEXT_PC(context) (((ucontext_t *)(context))->uc_mcontext.pc)
#define CONTEXT_SP(context) (((ucontext_t *)(context))->uc_mcontext.sp)
#define CONTEXT_FP(context) (((ucontext_t *)(context))->uc_mcontext.regs[29])

#define LEAST_THREAD_STACK (128 * 1024)
#define CALL_PUSHES 0
#define CALL_OF_PAUSE SYS_ppoll

#define COUNT_DOWN_CODE "1: subs x0, x0, #1\nb.ne 1b\n"
#define CALL_CODE(function) "bl " #function "\n"
#define JUMP_CODE(function) "b " #function "\n"
#define CALL_ARGUMENT_CODE "blr x0\n"
#define JUMP_TO_ARGUMENT_CODE "br x0\n"
#define BREAKPOINT_CODE "brk #0\n"
#define BREAKPOINT() __asm__ volatile(BREAKPOINT_CODE)
#define FRAMED_CODE(code) \
    "stp x29, x30, [sp, #-16]!\nmov x29, sp\n" code "ldp x29, x30, [sp], #16\nret\n"
#define UNFRAMED_CODE(code) "nop\nnop\n" code "nop\nret\n"
#define OPAQUE_CODE(code)                                                         \
    "stp x29, x30, [sp, #-16]!\nmov x29, #0\nmov x30, #0\nsub sp, sp, x29\n" code \
    "add sp, sp, x29\nldp x29, x30, [sp], #16\nret\n"
#define HIDDEN_LEAF_CODE(code) "eor x9, x0, x0\n" code "add sp, sp, x9\nret\n"

static inline __attribute__((always_inline)) long inline_syscall(long number, long a, long b,
                                                                 long c, long d)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = 0;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
    return x0;
}

// One that has not begun looks the same.
static inline int will_restart_call(const ucontext_t *context)
{
    return *(const uint32_t *)CONTEXT_PC(context) == 0xd4000001;
}

static inline void pass_breakpoint(void *context)
{
    CONTEXT_PC(context) += *(const uint32_t *)CONTEXT_PC(context) == 0xd4200000 ? 4 : 0;
}

static inline __attribute__((always_inline)) uintptr_t get_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

static inline __attribute__((always_inline)) void set_thread_pointer(uintptr_t pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

#define set_thread_pointer_by_libc set_thread_pointer

// Tagged addresses, and the longest scalable vectors where there are any.
static inline int enter_cpu_modes(void)
{
    prctl(PR_SVE_SET_VL, 256);
    return prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0);
}

static inline void spin_politely(void)
{
    __asm__ volatile("yield");
}

static inline unsigned get_rounding(void)
{
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control >> 22 & 3;
}

static inline void round_towards_zero(void)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(3UL << 22));
}

#endif
