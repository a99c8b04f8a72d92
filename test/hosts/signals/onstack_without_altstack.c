// Asks for SA_ONSTACK but installs no alternate stack, so its handler runs on the normal stack,
// and may use a megabyte of it.
#include "burn.h"
#include "host.h"

static char *main_frame;

static void work(int signo, siginfo_t *info, void *context)
{
    volatile char large[1 << 20];
    for (size_t i = sizeof large; i > 0; i -= 512)
        large[i - 1] = 1;
    CHECK((size_t)(main_frame - (char *)large) < 2 * sizeof large, "the handler ran elsewhere");
    CHECK(((ucontext_t *)context)->uc_stack.ss_size == 0, "the context shows an alternate stack");
    burn(250 * MS);
}

int main(void)
{
    main_frame = __builtin_frame_address(0);
    set_info_handler(SIGUSR1, work, SA_ONSTACK);
    MUST(raise(SIGUSR1) == 0);
    puts("the handler had the normal stack");
}
