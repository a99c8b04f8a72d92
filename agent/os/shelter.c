#include "os/shelter.h"

#include "os/signals.h"

static THREAD_LOCAL void *work_stack_top;
static THREAD_LOCAL bool is_sheltered;
static bool counts_guests;
static atomic_uint guests;

void shelter_set_stack(void *top)
{
    work_stack_top = top;
}

// Inlined into its caller, the work would put its large frame on the host's stack.
static inline void call_opaquely(void (*work)(void *), void *argument)
{
    __asm__("" : "+r"(work));
    work(argument);
}

void shelter_run_blocked(void (*work)(void *), void *argument)
{
    bool was_sheltered = is_sheltered;
    if (!was_sheltered && agent_has_stepped_aside())
        return;
    bool is_counted = counts_guests && !was_sheltered;
    if (is_counted)
        guests++;
    is_sheltered = true;
    if (work_stack_top && !was_sheltered)
        arch_call_on_stack(work, argument, work_stack_top);
    else
        call_opaquely(work, argument);
    is_sheltered = was_sheltered;
    if (is_counted)
        guests--;
}

void shelter_count_guests(void)
{
    counts_guests = true;
    guests = 0;
}

unsigned shelter_other_guests(void)
{
    return guests - is_sheltered;
}

void shelter_run(void (*work)(void *), void *argument)
{
    if (is_sheltered) {
        call_opaquely(work, argument);
        return;
    }
    if (agent_has_stepped_aside())
        return;
    uint64_t mask = signals_change_mask(SIG_SETMASK, ALL_SIGNALS);
    shelter_run_blocked(work, argument);
    signals_give_way(mask);
    signals_change_mask(SIG_SETMASK, mask);
}
