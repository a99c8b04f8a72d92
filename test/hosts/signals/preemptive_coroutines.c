// Switches between two coroutines from a timer's handler, as green-thread libraries do. Both must
// finish with their own state.
#include "burn.h"
#include "host.h"
#include <ucontext.h>

enum {
    STACK_SIZE = 64 * 1024
};
static ucontext_t contexts[2];
static volatile sig_atomic_t current, switches;

static void preempt(int signo)
{
    const int from = current;
    current = !from;
    switches++;
    swapcontext(&contexts[from], &contexts[!from]);
}

static void background(void)
{
    unblock_all_signals();
    for (;;) {
        burn(MS);
        CHECK(current == 1, "the wrong coroutine is running");
    }
}

int main(void)
{
    MUST(getcontext(&contexts[1]) == 0);
    contexts[1].uc_stack = (stack_t){.ss_sp = map_stack(STACK_SIZE), .ss_size = STACK_SIZE};
    sigaddset(&contexts[1].uc_sigmask, SIGALRM);
    makecontext(&contexts[1], background, 0);
    set_handler(SIGALRM, preempt, SA_ONSTACK);
    ualarm(1000, 1000);
    while (switches < 20)
        burn(250 * MS);
    block_all_signals();
    MUST(current == 0);
    puts("both coroutines ran");
}
