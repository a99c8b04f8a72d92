#include "interpose/contexts.h"

#include "interpose/rebind.h"
#include "os/log.h"
#include "signals/altstack.h"
#include "store/found_threads.h"

#include <ucontext.h>

static __typeof__(&setcontext) real_setcontext;
static __typeof__(&swapcontext) real_swapcontext;

// A context that makecontext() did not make has anything there, which at worst costs speed.
static void see_switch(const ucontext_t *to)
{
    struct thread *self = to ? calling_thread() : NULL;
    if (self && range_holds(self->stack.range, (uintptr_t)to->uc_stack.ss_sp, 1))
        self->has_inner_stack = true;
    if (self && process.is_attached && !self->finding.has_switched && process_is_active()) {
        self->finding.has_switched = self->finding.leaves_own_stack = true;
        altstack_review(self, arch_context_registers(to).sp);
    }
}

static int wrap_setcontext(const ucontext_t *to)
{
    see_switch(to);
    return real_setcontext(to);
}

static int wrap_swapcontext(ucontext_t *from, const ucontext_t *to)
{
    see_switch(to);
    return real_swapcontext(from, to);
}

void contexts_redirect(void)
{
    static const struct rebinding rebindings[] = {
        {"setcontext", (void *)wrap_setcontext, (void **)&real_setcontext},
        {"swapcontext", (void *)wrap_swapcontext, (void **)&real_swapcontext},
    };
    if (!rebind_first_definitions(rebindings, sizeof rebindings / sizeof *rebindings))
        log_warn(TOPIC_SETUP, "cannot rebind swapcontext, so coroutines need 2 KiB more stack");
}
