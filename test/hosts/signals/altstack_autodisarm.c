// Leaves a handler by swapcontext and comes back later, on an SS_AUTODISARM stack. A signal in
// between must not reuse that stack, and returning must arm it again.
#include "burn.h"
#include "host.h"
#include <ucontext.h>

#define AUTODISARM ((int)(1U << 31))
static ucontext_t in_handler, outside;
static stack_t own;

static void leave_and_return(int signo)
{
    volatile int canary = 42;
    MUST(is_on_stack(&own, (void *)&canary));
    MUST(swapcontext(&in_handler, &outside) == 0);
    CHECK(canary == 42, "the suspended handler's frame was overwritten");
}

static void in_between(int signo)
{
    CHECK(!is_on_stack(&own, __builtin_frame_address(0)), "a disarmed stack was used");
}

static void elsewhere(void)
{
    burn(200 * MS);
    MUST(raise(SIGUSR2) == 0);
}

int main(void)
{
    stack_t seen;
    own = (stack_t){map_stack(65536), AUTODISARM, 65536};
    MUST(sigaltstack(&own, NULL) == 0 && getcontext(&outside) == 0);
    outside.uc_stack = (stack_t){.ss_sp = map_stack(65536), .ss_size = 65536};
    outside.uc_link = &in_handler;
    makecontext(&outside, elsewhere, 0);
    set_handler(SIGUSR1, leave_and_return, SA_ONSTACK);
    set_handler(SIGUSR2, in_between, SA_ONSTACK);
    MUST(raise(SIGUSR1) == 0);
    burn(50 * MS);
    MUST(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == own.ss_sp && seen.ss_flags == AUTODISARM);
    puts("the stack was disarmed and armed again");
}
