// x86-64: the constants and the inline functions that arch.h asks for. Signal-safe.
#ifndef ARCH_X86_64_CPU_H
#define ARCH_X86_64_CPU_H

#include "arch/transfer_room.h"

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define ARCH_NAME "x86_64"

enum {
    ARCH_MACHINE = EM_X86_64,
    ARCH_MIN_PAGE_SIZE = 4096,

    ARCH_REGISTER_RESULT = 0,
    ARCH_REGISTER_FIRST_ARGUMENT = 5,
    ARCH_REGISTER_FP = 6,
    ARCH_REGISTER_SP = 7,
    ARCH_REGISTER_PC = 16,
    ARCH_REGISTER_RETURN = 16, // the column of an unwind table that has the return address
    ARCH_REGISTER_COUNT = 17,
    ARCH_CALLEE_SAVED = 1 << 3 | 1 << 6 | 0xf << 12, // rbx, rbp, r12 to r15

    ARCH_HAS_LINK_REGISTER = false,
    ARCH_RECORD_ENDS_FRAME = true,
    ARCH_TABLES_MAY_LAG = false,
    ARCH_CALL_KEEPS_ARGUMENTS = true,
    ARCH_IDLE_CONSTRUCTORS = 0,

    ARCH_RED_ZONE = 128,
    ARCH_SIGNAL_CONTEXT_OFFSET = 0,
    ARCH_SIGNAL_RETURN_CALL = 7,
    ARCH_SA_RESTORER = 0x04000000,
    ARCH_REPEAT_ROOM = ARCH_RED_ZONE + 3 * 8,
    ARCH_TRANSFER_PC_OFFSET = 5 * 8,
    ARCH_TRANSFER_FRAME_SIZE = ARCH_RED_ZONE + TRANSFER_ROOM + 6 * 8,

    ARCH_INSTRUCTION_ALIGNMENT = 1,
    ARCH_MAX_INSTRUCTION_SIZE = 15,
    ARCH_CALL_SIZE = 8,
    ARCH_PEEK_SIZE = 8,
    ARCH_STUB_SIZE = 12,
    ARCH_PROLOGUE_SIZE = 64,

    ARCH_RELOCATION_RELATIVE = R_X86_64_RELATIVE,
    ARCH_RELOCATION_WORD = R_X86_64_64,
    ARCH_RELOCATION_GOT = R_X86_64_GLOB_DAT,
    ARCH_RELOCATION_PLT = R_X86_64_JUMP_SLOT,
};

#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"

struct registers {
    uintptr_t pc, sp, fp;
};

#define ARCH_KEPT_REGISTERS(X) \
    X(pc, ARCH_REGISTER_PC) X(sp, ARCH_REGISTER_SP) X(fp, ARCH_REGISTER_FP)

// Of the calling function's caller. Unlike the next, it makes the function keep no frame.
#define ARCH_CALLER_STACK() __builtin_dwarf_cfa()

#define ARCH_CALLER_REGISTERS()                                                                   \
    ((struct registers){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), \
                        *(const uintptr_t *)__builtin_frame_address(0)})

static inline uintptr_t arch_return_place(const struct registers *caller)
{
    return caller->sp - sizeof(uintptr_t);
}

static inline void arch_reach_caller(struct registers *caller, uintptr_t return_place)
{
    (void)caller, (void)return_place;
}

static inline uintptr_t arch_pushed_return_place(uintptr_t sp)
{
    return sp - sizeof(uintptr_t);
}

static inline uintptr_t arch_return_address(uintptr_t word)
{
    return word;
}

static inline uintptr_t arch_link_register(const struct registers *at)
{
    (void)at;
    return 0;
}

static inline bool arch_table_operation_is_advisory(unsigned code)
{
    (void)code;
    return false;
}

// Asks an STT_GNU_IFUNC symbol for its function, with the arguments that the loader would pass.
static inline void *arch_call_resolver(void *resolver)
{
    return ((void *(*)(void))resolver)();
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

// A stack protector reads through the thread pointer.
#define WITHOUT_THREAD_POINTER __attribute__((no_stack_protector))

// Whether the CPU and the kernel let a thread read and set its pointer without a system call.
extern bool arch_reads_thread_pointer;
uintptr_t arch_ask_thread_pointer(void);

WITHOUT_THREAD_POINTER static inline uintptr_t arch_thread_pointer(void)
{
    uintptr_t pointer;
    if (!arch_reads_thread_pointer)
        return arch_ask_thread_pointer();
    __asm__ volatile("rdfsbase %0" : "=r"(pointer));
    return pointer;
}

#endif
