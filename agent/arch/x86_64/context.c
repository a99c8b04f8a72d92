// Reads and moves the kernel's x86-64 signal frames.
#include "arch/arch.h"

#include <string.h>

enum {
    SYSCALL_SIZE = 2,
    KERNEL_SIGSET_SIZE = 8,
    FPSTATE_ALIGNMENT = 64,
};

void arch_repeat_call(void);

size_t arch_room_for_tick(void)
{
    return 8 * 1024UL;
}

struct registers arch_context_registers(const ucontext_t *context)
{
    const greg_t *r = context->uc_mcontext.gregs;
    return (struct registers){(uintptr_t)r[REG_RIP], (uintptr_t)r[REG_RSP], (uintptr_t)r[REG_RBP]};
}

size_t arch_context_offset(unsigned dwarf_register)
{
    static const uint8_t index[ARCH_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    return offsetof(ucontext_t, uc_mcontext.gregs) + index[dwarf_register] * sizeof(greg_t);
}

// The syscall instruction copies the next address to rcx. A call that will restart is backed up.
bool arch_context_left_system_call(const ucontext_t *context)
{
    const greg_t *r = context->uc_mcontext.gregs;
    return r[REG_RCX] == r[REG_RIP] || r[REG_RCX] == r[REG_RIP] + SYSCALL_SIZE;
}

// The CPU sets the resume flag for a fault, and also when it interrupts a string instruction.
bool arch_context_left_fault(const ucontext_t *context)
{
    enum {
        RESUME_FLAG = 1 << 16
    };
    return context->uc_mcontext.gregs[REG_EFL] & RESUME_FLAG;
}

long arch_context_result(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RAX];
}

// The syscall instruction also copies the flags to r11.
long arch_context_restarted_call(const ucontext_t *context)
{
    const greg_t *r = context->uc_mcontext.gregs;
    return r[REG_RCX] == r[REG_RIP] + SYSCALL_SIZE && r[REG_R11] == r[REG_EFL] ? r[REG_RAX] : -1;
}

long arch_context_argument(const ucontext_t *context, unsigned index)
{
    static const uint8_t registers[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    return context->uc_mcontext.gregs[registers[index]];
}

void arch_context_end_call(ucontext_t *context, long result)
{
    context->uc_mcontext.gregs[REG_RIP] += SYSCALL_SIZE;
    context->uc_mcontext.gregs[REG_RAX] = result;
}

void arch_context_restart_call(ucontext_t *context, long number, long first_argument)
{
    context->uc_mcontext.gregs[REG_RDI] = first_argument;
    context->uc_mcontext.gregs[REG_RIP] -= SYSCALL_SIZE;
    context->uc_mcontext.gregs[REG_RAX] = number;
}

void arch_context_repeat_call(ucontext_t *context, long number, long first_argument)
{
    greg_t *r = context->uc_mcontext.gregs;
    r[REG_RSP] -= ARCH_REPEAT_ROOM;
    const greg_t saved[] = {r[REG_RSI], r[REG_RAX], r[REG_RIP]};
    memcpy((void *)r[REG_RSP], saved, sizeof saved);
    r[REG_RIP] = (greg_t)arch_repeat_call;
    r[REG_RAX] = number;
    r[REG_RDI] = first_argument;
    r[REG_RSI] = 0;
}

void arch_context_enter(ucontext_t *context, uintptr_t function, struct registers caller)
{
    greg_t *r = context->uc_mcontext.gregs;
    r[REG_RIP] = r[REG_RCX] = r[REG_RAX] = (greg_t)function;
    r[REG_RSP] = (greg_t)arch_pushed_return_place(caller.sp);
    r[REG_RBP] = (greg_t)caller.fp;
}

// The call's number is gone, but the arguments of rt_sigprocmask are distinctive.
bool arch_context_unblocked_signals(const ucontext_t *context)
{
    const greg_t *r = context->uc_mcontext.gregs;
    return arch_context_left_system_call(context) && r[REG_RAX] == 0 &&
           (r[REG_RDI] == SIG_UNBLOCK || r[REG_RDI] == SIG_SETMASK) &&
           r[REG_R10] == KERNEL_SIGSET_SIZE;
}

const ucontext_t *arch_context_of_handler(const ucontext_t *context, int *signo)
{
    const greg_t *r = context->uc_mcontext.gregs;
    *signo = (int)r[REG_RDI];
    return r[REG_RDX] == r[REG_RSP] + (greg_t)sizeof(uintptr_t) && r[REG_RAX] == 0
               ? (const ucontext_t *)r[REG_RDX]
               : NULL;
}

uintptr_t arch_context_first_return(const ucontext_t *made)
{
    return *(const uintptr_t *)made->uc_mcontext.gregs[REG_RSP];
}

void arch_skip_relay(ucontext_t *context, struct relay_target target)
{
    greg_t *r = context->uc_mcontext.gregs;
    r[REG_RIP] = (greg_t)target.handler;
    r[REG_RSP] += target.frame_shift;
    r[REG_RSI] += target.frame_shift;
    r[REG_RDX] += target.frame_shift;
}

WITHOUT_THREAD_POINTER static size_t fpstate_size(const struct _libc_fpstate *state)
{
    struct _fpx_sw_bytes description;
    memcpy(&description, (const char *)(state + 1) - sizeof description, sizeof description);
    return description.magic1 == FP_XSTATE_MAGIC1 ? description.extended_size : sizeof *state;
}

// From low to high, a frame is the return address, the context, the siginfo and the FPU state.
WITHOUT_THREAD_POINTER uintptr_t arch_signal_frame_below(const ucontext_t *frame, uintptr_t top)
{
    const struct _libc_fpstate *state = frame->uc_mcontext.fpregs;
    if (!state)
        return 0;
    uintptr_t moved_state = (top - fpstate_size(state)) & ~(uintptr_t)(FPSTATE_ALIGNMENT - 1);
    return moved_state - ((uintptr_t)state - (uintptr_t)frame);
}

WITHOUT_THREAD_POINTER intptr_t arch_move_signal_frame(ucontext_t *frame, uintptr_t top,
                                                       uintptr_t floor)
{
    uintptr_t start = (uintptr_t)frame - sizeof(uintptr_t);
    uintptr_t fpstate = (uintptr_t)frame->uc_mcontext.fpregs;
    if (!fpstate)
        return 0;
    size_t size = fpstate_size(frame->uc_mcontext.fpregs);
    uintptr_t shift = arch_signal_frame_below(frame, top) - (uintptr_t)frame;
    if (start + shift < floor)
        return 0;
    memcpy((void *)(start + shift), (const void *)start, fpstate + size - start);
    ((ucontext_t *)((uintptr_t)frame + shift))->uc_mcontext.fpregs = (void *)(fpstate + shift);
    return (intptr_t)shift;
}
