// The kernel knows one alternate signal stack per thread. That one is always the agent's, so that
// ticks never land on a stack of the host's, however small. The host's is only remembered, and its
// handlers are moved there by the relay. Signal-safe.
#ifndef SIGNALS_ALTSTACK_H
#define SIGNALS_ALTSTACK_H

#include "store/thread.h"

// Once for the calling thread, with all signals blocked.
void altstack_install(struct thread *thread);
// False if the thread is running on the agent's stack, which then must stay.
bool altstack_uninstall(struct thread *thread);
// The agent's, unless the host has replaced it by a system call of its own.
stack_t altstack_of_kernel(void);
// sigaltstack() as the host should see it. Returns 0 or a negative errno.
long altstack_change(struct thread *thread, const stack_t *wanted, stack_t *old);

// An attached agent could not take its stack back from a thread that sleeps, so there ticks land
// where the host's own signals would. A thread gets the agent's only if that place may be too
// small: a coroutine's stack, the end of its own, or a tiny alternate one. Then it keeps it.
void altstack_review_in_handler(struct thread *thread, ucontext_t *context);
// The same outside a handler, for a calling thread that is or will be at `sp`.
void altstack_review(struct thread *thread, uintptr_t sp);
// One glance may miss a busy thread's coroutines. So before its review it can be put on trial:
// it has the agent's stack until a few ticks have all found it on its own. One thread at a time.
void altstack_begin_trial(struct thread *thread);
// For that thread itself, or in a fork child.
void altstack_cancel_trial(void);
// Waits for the tick at which the thread gives the stack back. Without one, the thread keeps it.
void altstack_end_trial(uint64_t deadline);
// To any thread, ever. Then the relay must stay too.
bool altstack_has_been_lent(void);

static inline bool altstack_holds(const stack_t *stack, uintptr_t sp)
{
    return sp - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

// It may have no room for a tick on top of a handler. The agent's own always has.
static inline bool altstack_is_cramped(stack_t stack)
{
    return stack.ss_size && stack.ss_size < 32 * 1024UL;
}

#endif
