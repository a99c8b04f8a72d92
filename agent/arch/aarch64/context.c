// Reads and moves the kernel's signal frames on 64-bit ARM.
#include "arch/aarch64/encoding.h"
#include "arch/arch.h"
#include "arch/probe.h"

// No CPU has this one. It marks the contexts of arch_context_enter().
#define MADE_UP_STATE UINT64_MAX

enum {
    KERNEL_SIGSET_SIZE = 8,
    LAST_SIGNAL = 64,
    RECORD_SIZE = 16,
    STACK_ALIGNMENT = 16,
};

_Static_assert(SIGNAL_FRAME_CONTEXT + offsetof(ucontext_t, uc_mcontext.pc) == SIGNAL_FRAME_PC &&
                   SIGNAL_FRAME_CONTEXT + offsetof(ucontext_t, uc_sigmask) == SIGNAL_FRAME_MASK &&
                   SIGNAL_FRAME_CONTEXT + sizeof(ucontext_t) == SIGNAL_FRAME_USUAL_SIZE,
               "assembly knows the layout");

void arch_repeat_call(void);

WITHOUT_THREAD_POINTER struct registers arch_context_registers(const ucontext_t *context)
{
    const mcontext_t *m = &context->uc_mcontext;
    return (struct registers){
        .pc = m->pc, .sp = m->sp, .fp = m->regs[ARM_FP], .lr = m->regs[ARM_LR]};
}

size_t arch_context_offset(unsigned dwarf_register)
{
    return SIGNAL_FRAME_X((size_t)dwarf_register) - SIGNAL_FRAME_CONTEXT;
}

// Code may be gone, or only be executable.
static uint32_t instruction_at(uintptr_t address)
{
    return address % ARM_INSTRUCTION_SIZE == 0 && arch_can_read(address - address % sizeof address)
               ? *(const volatile uint32_t *)address
               : 0;
}

static bool has_call_at(const ucontext_t *context, uintptr_t address)
{
    return context->uc_mcontext.regs[ARM_CALL_NUMBER] < ARM_CALL_NUMBER_LIMIT &&
           instruction_at(address) == ARM_SYSTEM_CALL;
}

static bool has_finished_call(const ucontext_t *context)
{
    return has_call_at(context, context->uc_mcontext.pc - ARM_INSTRUCTION_SIZE);
}

bool arch_context_left_system_call(const ucontext_t *context)
{
    return context->uc_mcontext.pstate == MADE_UP_STATE || has_finished_call(context) ||
           has_call_at(context, context->uc_mcontext.pc);
}

// No flag tells, but only a load or a store can have faulted.
bool arch_context_left_fault(const ucontext_t *context)
{
    return (instruction_at(context->uc_mcontext.pc) & 0x0a000000) == 0x08000000;
}

long arch_context_result(const ucontext_t *context)
{
    return (long)context->uc_mcontext.regs[0];
}

// One that is about to be made for the first time looks the same, and may as well have begun.
long arch_context_restarted_call(const ucontext_t *context)
{
    const mcontext_t *m = &context->uc_mcontext;
    return has_call_at(context, m->pc) ? (long)m->regs[ARM_CALL_NUMBER] : -1;
}

bool arch_context_follows_call(const ucontext_t *context, const uint8_t *code, size_t size,
                               long number)
{
    return arm_word((struct bytes){code, size}, size / ARM_INSTRUCTION_SIZE - 1) ==
               ARM_SYSTEM_CALL &&
           (long)context->uc_mcontext.regs[ARM_CALL_NUMBER] == number;
}

long arch_context_argument(const ucontext_t *context, unsigned index)
{
    return (long)context->uc_mcontext.regs[index];
}

void arch_context_end_call(ucontext_t *context, long result)
{
    context->uc_mcontext.pc += ARM_INSTRUCTION_SIZE;
    context->uc_mcontext.regs[0] = (uint64_t)result;
}

void arch_context_restart_call(ucontext_t *context, long number, long first_argument)
{
    context->uc_mcontext.pc -= ARM_INSTRUCTION_SIZE;
    context->uc_mcontext.regs[0] = (uint64_t)first_argument;
    context->uc_mcontext.regs[ARM_CALL_NUMBER] = (uint64_t)number;
}

// The call is followed by a return through a copy of this very frame. That lies a little lower than
// the kernel's would, or it would later be taken for one that a handler of the host's has left.
void arch_context_repeat_call(ucontext_t *context, long number, long first_argument)
{
    mcontext_t *m = &context->uc_mcontext;
    uintptr_t start = (uintptr_t)context - SIGNAL_FRAME_CONTEXT;
    uintptr_t floor = m->sp - ARCH_REPEAT_ROOM;
    // A frame on the thread's own stack lies where the copy would.
    intptr_t shift = start - floor < ARCH_REPEAT_ROOM
                         ? 0
                         : arch_move_signal_frame(context, m->sp - STACK_ALIGNMENT, floor);
    if (!shift)
        return;
    m->sp = start + (uintptr_t)shift;
    m->pc = (uintptr_t)arch_repeat_call;
    m->regs[0] = (uint64_t)first_argument;
    m->regs[1] = 0;
    m->regs[ARM_CALL_NUMBER] = (uint64_t)number;
}

void arch_context_enter(ucontext_t *context, uintptr_t function, struct registers caller)
{
    mcontext_t *m = &context->uc_mcontext;
    m->pstate = MADE_UP_STATE;
    m->pc = function;
    m->sp = caller.sp;
    m->regs[ARM_FP] = caller.fp;
    m->regs[ARM_LR] = caller.pc;
}

// Whether it blocked or unblocked them is gone with the first argument.
bool arch_context_unblocked_signals(const ucontext_t *context)
{
    const unsigned long long *x = context->uc_mcontext.regs;
    return x[ARM_CALL_NUMBER] == SYS_rt_sigprocmask && x[0] == 0 && x[1] &&
           x[3] == KERNEL_SIGSET_SIZE && has_finished_call(context);
}

// Only a handler with SA_SIGINFO is told of its context. Any has it at its stack pointer, and its
// frame pointer just above that.
const ucontext_t *arch_context_of_handler(const ucontext_t *context, int *signo)
{
    const mcontext_t *m = &context->uc_mcontext;
    uintptr_t size = m->regs[ARM_FP] - m->sp;
    *signo = (int)m->regs[0];
    if (m->regs[0] - 1 >= LAST_SIGNAL || size < SIGNAL_FRAME_USUAL_SIZE ||
        size > SIGNAL_FRAME_LARGEST_SIZE)
        return NULL;
    const uint32_t code[] = {instruction_at(m->regs[ARM_LR]),
                             instruction_at(m->regs[ARM_LR] + ARM_INSTRUCTION_SIZE)};
    return arm_is_signal_return((struct bytes){(const uint8_t *)code, sizeof code})
               ? (const ucontext_t *)(m->sp + SIGNAL_FRAME_CONTEXT)
               : NULL;
}

uintptr_t arch_context_first_return(const ucontext_t *made)
{
    return made->uc_mcontext.regs[ARM_LR];
}

void arch_skip_relay(ucontext_t *context, struct relay_target target)
{
    mcontext_t *m = &context->uc_mcontext;
    m->pc = (uintptr_t)target.handler;
    m->sp += (uintptr_t)target.frame_shift;
    m->regs[1] = m->sp;
    m->regs[2] = m->sp + SIGNAL_FRAME_CONTEXT;
    m->regs[ARM_FP] += (uintptr_t)target.frame_shift;
}

// The record that says where the others go on, once they have outgrown the context; or NULL.
WITHOUT_THREAD_POINTER static struct extra_context *find_extra(const ucontext_t *frame)
{
    const unsigned char *at = frame->uc_mcontext.__reserved;
    while (at + sizeof(struct extra_context) <= (const unsigned char *)(frame + 1)) {
        const struct _aarch64_ctx *head = (const void *)at;
        if (head->magic == EXTRA_MAGIC)
            return (struct extra_context *)head;
        if (!head->size)
            break;
        at += head->size;
    }
    return NULL;
}

// From low to high, a frame is the siginfo, the context, further records and a frame record.
WITHOUT_THREAD_POINTER static size_t frame_size(const ucontext_t *frame)
{
    const struct extra_context *extra = find_extra(frame);
    size_t size = extra ? extra->datap + extra->size - (uintptr_t)frame + SIGNAL_FRAME_CONTEXT : 0;
    return (size > SIGNAL_FRAME_USUAL_SIZE ? size : SIGNAL_FRAME_USUAL_SIZE) + RECORD_SIZE;
}

WITHOUT_THREAD_POINTER uintptr_t arch_signal_frame_below(const ucontext_t *frame, uintptr_t top)
{
    return top - top % STACK_ALIGNMENT - frame_size(frame) + SIGNAL_FRAME_CONTEXT;
}

WITHOUT_THREAD_POINTER intptr_t arch_move_signal_frame(ucontext_t *frame, uintptr_t top,
                                                       uintptr_t floor)
{
    uintptr_t moved = arch_signal_frame_below(frame, top), shift = moved - (uintptr_t)frame;
    if (moved - SIGNAL_FRAME_CONTEXT < floor)
        return 0;
    memcpy((char *)moved - SIGNAL_FRAME_CONTEXT, (const char *)frame - SIGNAL_FRAME_CONTEXT,
           frame_size(frame));
    struct extra_context *extra = find_extra((const ucontext_t *)moved);
    if (extra)
        extra->datap += shift;
    return (intptr_t)shift;
}
