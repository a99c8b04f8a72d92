// The agent's thread-local variables hang on libc's thread pointer, which a host may replace with
// its own. So each thread's is noted on a label above its alternate stack, and borrowed while the
// agent works. Signal-safe. Until it is borrowed nothing may use it, not even a stack protector.
#ifndef SIGNALS_THREAD_POINTER_H
#define SIGNALS_THREAD_POINTER_H

#include "store/thread.h"

struct stack_label {
    _Alignas(16) const struct stack_label *self;
    const struct thread *thread;
    uintptr_t thread_pointer;
};

// For the calling thread, before its alternate stack is installed. Takes room from that stack.
void thread_pointer_note(struct thread *thread);
// For a stack without a label. 0 if the pointer is lost.
uintptr_t thread_pointer_search(uintptr_t present);

// NULL if the stack is not the agent's. Those end just short of a page, so the place can be read.
WITHOUT_THREAD_POINTER static inline const struct stack_label *stack_label_of(const stack_t *stack)
{
    const struct stack_label *label = (void *)((uintptr_t)stack->ss_sp + stack->ss_size);
    bool has_room = stack->ss_size && ((uintptr_t)label + sizeof *label) % ARCH_MIN_PAGE_SIZE == 0;
    return has_room && label->self == label ? label : NULL;
}

// libc's pointer for the calling thread, whose alternate stack is `stack`, or 0.
WITHOUT_THREAD_POINTER static inline uintptr_t thread_pointer_find(const stack_t *stack,
                                                                   uintptr_t present)
{
    const struct stack_label *label = stack_label_of(stack);
    return label ? label->thread_pointer : thread_pointer_search(present);
}

// shelter_run() for a wrapper that a host may call with a thread pointer of its own.
void thread_pointer_shelter_run(void (*work)(void *), void *argument);

#endif
