// Computes in a handler on an alternate stack with no room for a second signal frame.
// It must not overflow.
#include "burn.h"
#include "host.h"

static void work(int signo)
{
    burn(250 * MS);
}

int main(void)
{
    // Binds the clock's symbol now: the lazy resolver would not fit either.
    burn(20 * MS);
    install_altstack(sysconf(_SC_MINSIGSTKSZ) + 512);
    set_handler(SIGUSR1, work, SA_ONSTACK);
    MUST(raise(SIGUSR1) == 0);
    puts("the handler fitted");
}
