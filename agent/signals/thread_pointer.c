#include "signals/thread_pointer.h"

#include "os/peek.h"
#include "os/shelter.h"
#include "os/signals.h"
#include "store/process.h"

static uintptr_t main_pointer;
static _Atomic intptr_t offset_of_current_thread;

void thread_pointer_note(struct thread *thread)
{
    stack_t *stack = &thread->signal_stack;
    uintptr_t pointer = arch_thread_pointer();
    stack->ss_size -= sizeof(struct stack_label);
    struct stack_label *label = (void *)((char *)stack->ss_sp + stack->ss_size);
    *label = (struct stack_label){label, thread, pointer};
    offset_of_current_thread = (intptr_t)((uintptr_t)&current_thread - pointer);
    if (sys(gettid) == process.pid)
        main_pointer = pointer;
}

WITHOUT_THREAD_POINTER uintptr_t thread_pointer_search(uintptr_t present)
{
    uintptr_t place = present + (uintptr_t)offset_of_current_thread;
    long tid = sys_unchecked(gettid);
    const struct thread *thread = is_readable_word(place) ? *(const struct thread **)place : NULL;
    if (thread && is_readable_word((uintptr_t)&thread->tid) && thread->tid == tid)
        return present;
    return tid == process.pid ? main_pointer : 0;
}

WITHOUT_THREAD_POINTER void thread_pointer_shelter_run(void (*work)(void *), void *argument)
{
    if (arch_has_libc_thread_pointer()) {
        shelter_run(work, argument);
        return;
    }
    uint64_t all = ALL_SIGNALS, mask = 0;
    stack_t stack = {0};
    sys_unchecked(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    if (calls_allow(CALL_TO_FOLLOW))
        sys_unchecked(sigaltstack, 0, &stack);
    uintptr_t hosts = arch_thread_pointer(), own = thread_pointer_find(&stack, hosts);
    if (own) {
        arch_set_thread_pointer(own);
        shelter_run(work, argument);
        arch_set_thread_pointer(hosts);
    }
    sys_unchecked(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}
