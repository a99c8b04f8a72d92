// Works in a handler whose mask was filled with memset(), and so holds libc's reserved signals
// too. The mask must read back as it was set.
#include "burn.h"
#include "host.h"

static void work(int signo)
{
    burn(250 * MS);
}

int main(void)
{
    struct sigaction action = {.sa_handler = work}, seen;
    uint64_t mask;
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    MUST(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    MUST(sigaction(SIGUSR1, NULL, &seen) == 0);
    memcpy(&mask, &seen.sa_mask, sizeof mask);
    printf("the mask is %lx\n", mask);
}
