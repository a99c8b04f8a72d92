// Built with _FORTIFY_SOURCE, jumps out of a handler whose alternate stack lies above the frame
// that it jumps to. libc allows that only if the kernel says that the alternate stack is in use.
#include "burn.h"
#include "host.h"
#include <setjmp.h>

static sigjmp_buf target;

static void jump_out(int signo)
{
    siglongjmp(target, 1);
}

__attribute__((noinline)) static void signal_and_land(void)
{
    if (sigsetjmp(target, 1) == 0) {
        raise(SIGUSR1);
        CHECK(false, "the handler returned");
    }
}

int main(void)
{
    char area[65536];
    MUST(sigaltstack(&(stack_t){.ss_sp = area, .ss_size = sizeof area}, NULL) == 0);
    set_handler(SIGUSR1, jump_out, SA_ONSTACK);
    for (int round = 0; round < 25; round++) {
        signal_and_land();
        burn(10 * MS);
    }
    puts("every jump was allowed");
}
