// CPU timers expire on the way back to user mode, so a tick ends no wait. The exceptions are
// io_uring's waits and KVM_RUN, which do that work themselves and then find the signal. A wrapper
// holds the tick back for the length of such a call; where there is none, the handler resumes the
// call if that is safe, and else warns. Signal-safe.
#ifndef SIGNALS_RING_WAITS_H
#define SIGNALS_RING_WAITS_H

#include "arch/arch.h"
#include "timer/timer_break.h"

struct ring_wait {
    uint64_t tick; // as a mask
    bool is_outermost;
    struct timer_break timer; // of an attached agent
    // A tick that was held back is sampled as if the host had just called `function`.
    uintptr_t function;
    struct registers caller;
};

// Takes a wait with only `function` and `caller` set. Returns whether the tick is blocked; then it
// must be added to any mask that the call is given. End the wait in either case.
bool ring_wait_begin(struct ring_wait *wait);
void ring_wait_end(struct ring_wait *wait);

// setuid() and its kin send the tick's signal to every thread, and wait for each to take it. These
// bracket such a call. The first ends the waits that hold the signal back, as the signal would
// have.
void ring_waits_suspend(void);
void ring_waits_resume(void);

// For the handler. The context to sample: the given one, or `room` with its registers filled.
const ucontext_t *ring_wait_context(const ucontext_t *context, ucontext_t *room);
// For the handler, with the context that it will return to.
void ring_wait_mend(ucontext_t *context);

#endif
