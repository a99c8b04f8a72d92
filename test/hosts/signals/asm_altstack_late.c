// Installs its handler first, as a runtime does once, and then in each thread a small alternate
// stack in inline assembly. Nothing may overflow those stacks.
#include "burn.h"
#include "host.h"
#include "kernel.h"

static __thread stack_t own;
static __thread volatile sig_atomic_t ran_there;

static void note_stack(int signo)
{
    ran_there = is_on_stack(&own, __builtin_frame_address(0));
    burn(5 * MS);
}

static void *work(void *unused)
{
    own.ss_size = sysconf(_SC_MINSIGSTKSZ) + 2048;
    own.ss_sp = map_stack(own.ss_size);
    MUST(inline_syscall(SYS_sigaltstack, (long)&own, 0, 0, 0) == 0);
    // Nobody can know of this stack until a signal has been taken on it, so that one comes alone.
    inline_set_mask(BLOCKABLE_SIGNALS & ~SIGNAL_BIT(SIGUSR1));
    MUST(raise(SIGUSR1) == 0);
    inline_set_mask(0);
    for (int i = 0; i < 5; i++) {
        MUST(raise(SIGUSR1) == 0);
        CHECK(ran_there, "the handler ran elsewhere");
        burn(25 * MS);
    }
    return NULL;
}

int main(void)
{
    struct sigaction seen;
    // Lazy binding would not fit on those stacks.
    burn(0);
    set_handler(SIGUSR1, note_stack, SA_ONSTACK);
    run_threads(2, work);
    MUST(sigaction(SIGUSR1, NULL, &seen) == 0);
    CHECK(seen.sa_handler == note_stack && seen.sa_mask.__val[0] == 0, "the action was changed");
    puts("own alternate stacks were used");
}
