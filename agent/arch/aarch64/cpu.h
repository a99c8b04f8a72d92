// 64-bit ARM: the constants and the inline functions that arch.h asks for. Signal-safe.
#ifndef ARCH_AARCH64_CPU_H
#define ARCH_AARCH64_CPU_H

#include "arch/aarch64/signal_frame.h"

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define ARCH_NAME "aarch64"

enum {
    ARCH_MACHINE = EM_AARCH64,
    ARCH_MIN_PAGE_SIZE = 4096,

    ARCH_REGISTER_RESULT = 0,
    ARCH_REGISTER_FIRST_ARGUMENT = 0,
    ARCH_REGISTER_FP = 29,
    ARCH_REGISTER_RETURN = 30, // the link register
    ARCH_REGISTER_SP = 31,
    ARCH_REGISTER_PC = 32,
    ARCH_REGISTER_COUNT = 33,
    ARCH_CALLEE_SAVED = 0x7ff << 19, // x19 to x29

    ARCH_HAS_LINK_REGISTER = true,
    ARCH_RECORD_ENDS_FRAME = false,
    ARCH_TABLES_MAY_LAG = true,
    ARCH_CALL_KEEPS_ARGUMENTS = false,
    ARCH_IDLE_CONSTRUCTORS = 1, // libgcc's, which looks for faster atomic instructions

    ARCH_RED_ZONE = 0,
    ARCH_SIGNAL_CONTEXT_OFFSET = SIGNAL_FRAME_CONTEXT,
    ARCH_SIGNAL_RETURN_CALL = 4,
    ARCH_SA_RESTORER = 0x04000000,
    ARCH_REPEAT_ROOM = 16 * 1024,
    ARCH_TRANSFER_PC_OFFSET = TRANSFER_SIGNAL_FRAME + SIGNAL_FRAME_PC,
    ARCH_TRANSFER_FRAME_SIZE = TRANSFER_FRAME_SIZE,

    ARCH_INSTRUCTION_ALIGNMENT = 4,
    ARCH_MAX_INSTRUCTION_SIZE = 4,
    ARCH_CALL_SIZE = 4,
    ARCH_PEEK_SIZE = 8,
    ARCH_STUB_SIZE = 24,
    ARCH_PROLOGUE_SIZE = 96,

    ARCH_RELOCATION_RELATIVE = R_AARCH64_RELATIVE,
    ARCH_RELOCATION_WORD = R_AARCH64_ABS64,
    ARCH_RELOCATION_GOT = R_AARCH64_GLOB_DAT,
    ARCH_RELOCATION_PLT = R_AARCH64_JUMP_SLOT,
};

#define ARCH_VDSO_CLOCK "__kernel_clock_gettime"

struct registers {
    uintptr_t pc, sp, fp;
    uintptr_t lr;           // of an interrupted frame; a call has overwritten any other's
    uintptr_t return_place; // see arch_return_place()
};

#define ARCH_KEPT_REGISTERS(X) \
    X(pc, ARCH_REGISTER_PC)    \
    X(sp, ARCH_REGISTER_SP) X(fp, ARCH_REGISTER_FP) X(lr, ARCH_REGISTER_RETURN)

// Clang's __builtin_dwarf_cfa() gives the frame record here.
#if __has_builtin(__builtin_sponentry)
#define ARCH_CALLER_STACK() __builtin_sponentry()
#else
#define ARCH_CALLER_STACK() __builtin_dwarf_cfa()
#endif

#define ARCH_CALLER_REGISTERS()                                                            \
    ((struct registers){.pc = arch_return_address((uintptr_t)__builtin_return_address(0)), \
                        .sp = (uintptr_t)ARCH_CALLER_STACK(),                              \
                        .fp = *(const uintptr_t *)__builtin_frame_address(0),              \
                        .return_place =                                                    \
                            (uintptr_t)__builtin_frame_address(0) + sizeof(uintptr_t)})

static inline uintptr_t arch_return_place(const struct registers *caller)
{
    return caller->return_place;
}

static inline void arch_reach_caller(struct registers *caller, uintptr_t return_place)
{
    caller->lr = 0;
    caller->return_place = return_place;
}

static inline uintptr_t arch_pushed_return_place(uintptr_t sp)
{
    (void)sp;
    return 0;
}

// xpaclri, which knows how wide this kernel's addresses are, and does nothing on older CPUs.
static inline uintptr_t arch_return_address(uintptr_t word)
{
    register uintptr_t lr __asm__("x30") = word;
    __asm__("hint #7" : "+r"(lr));
    return lr;
}

static inline uintptr_t arch_link_register(const struct registers *at)
{
    return arch_return_address(at->lr);
}

// These say whether the return address is signed, and how. It is stripped in any case.
static inline bool arch_table_operation_is_advisory(unsigned code)
{
    enum {
        NEGATE_SIGNING_WITH_PC = 0x2c,
        NEGATE_SIGNING = 0x2d,
    };
    return code == NEGATE_SIGNING || code == NEGATE_SIGNING_WITH_PC;
}

void *arch_call_resolver(void *resolver);

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

// The canary is a plain variable, unless the compiler is told otherwise.
#define WITHOUT_THREAD_POINTER __attribute__((no_stack_protector))

static const bool arch_reads_thread_pointer = true;

WITHOUT_THREAD_POINTER static inline uintptr_t arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

#endif
