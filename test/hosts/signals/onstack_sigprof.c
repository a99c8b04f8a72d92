// Profiles itself with a SIGPROF handler on an alternate stack at every tick, so that its signal
// and a profiler's arrive together. Each of its own must interrupt its own code.
#include "burn.h"
#include "host.h"

static stack_t own;
static char *main_frame;
static volatile sig_atomic_t ticks;

static void count_tick(int signo, siginfo_t *info, void *opaque)
{
    const ucontext_t *context = opaque;
    CHECK(is_on_stack(&own, __builtin_frame_address(0)), "the handler ran elsewhere");
    CHECK((size_t)(main_frame - (char *)CONTEXT_SP(context)) < 65536,
          "interrupted something on a foreign stack");
    ticks++;
}

int main(void)
{
    main_frame = __builtin_frame_address(0);
    own = install_altstack(64 * 1024);
    set_info_handler(SIGPROF, count_tick, SA_ONSTACK);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    timer_t timer;
    event._sigev_un._tid = gettid();
    MUST(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    MUST(timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL) == 0);
    burn(250 * MS);
    MUST(timer_delete(timer) == 0 && ticks > 0);
    puts("every tick interrupted its own code");
}
