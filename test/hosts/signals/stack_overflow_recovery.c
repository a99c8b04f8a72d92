// Overflows its stack again and again, and recovers by jumping out of a handler on a small
// alternate stack, as interpreters do. Every fault must be at the guard page.
#include "burn.h"
#include "host.h"
#include <setjmp.h>

enum {
    STACK_SIZE = 128 * 1024,
    ROUNDS = 250
};
static sigjmp_buf recovery;
static char *stack;
static char *volatile fault;
static volatile bool endless = true;

static void recover(int signo, siginfo_t *info, void *context)
{
    fault = info->si_addr;
    siglongjmp(recovery, 1);
}

__attribute__((noinline)) static int descend(int depth)
{
    volatile int frame[32] = {depth};
    return endless ? descend(depth + 1) + frame[0] : 0;
}

static void *overflow_repeatedly(void *unused)
{
    install_altstack(sysconf(_SC_MINSIGSTKSZ) + 4096);
    for (volatile int round = 0; round < ROUNDS; round++) {
        if (sigsetjmp(recovery, 1) == 0)
            descend(0);
        CHECK(fault < stack && fault > stack - 4096, "a fault elsewhere than the guard page");
        burn(MS);
    }
    return NULL;
}

int main(void)
{
    stack = map_stack(STACK_SIZE);
    set_info_handler(SIGSEGV, recover, SA_ONSTACK);
    join_thread(start_thread_on(stack, STACK_SIZE, overflow_repeatedly));
    puts("recovered from every overflow");
}
