// Unblocks three pending signals at once. Each handler must run on the alternate stack, where it
// needs 100 KB.
#include "burn.h"
#include "host.h"

static stack_t alternate;
static volatile sig_atomic_t handled;

static void work(int signo)
{
    volatile char large[100000];
    for (size_t i = sizeof large; i > 0; i -= 500)
        large[i - 1] = 1;
    CHECK(is_on_stack(&alternate, (void *)large), "signal %d was handled elsewhere", signo);
    burn(80 * MS);
    handled++;
}

int main(void)
{
    const int signals[] = {SIGUSR1, SIGUSR2, SIGALRM};
    alternate = install_altstack(1 << 20);
    block_all_signals();
    for (int i = 0; i < COUNT(signals); i++) {
        set_handler(signals[i], work, SA_ONSTACK);
        MUST(raise(signals[i]) == 0);
    }
    unblock_all_signals();
    printf("%d signals handled\n", handled);
}
