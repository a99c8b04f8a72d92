// Takes a backtrace in a fault handler on an alternate stack, then dies of the fault. The trace
// must lead through the signal frame to the faulting instruction and its callers.
#include "burn.h"
#include "host.h"
#include <execinfo.h>

static void *volatile caller;

static void report(int signo, siginfo_t *info, void *opaque)
{
    const ucontext_t *context = opaque;
    void *frames[32];
    int count = backtrace(frames, COUNT(frames)), at = 0;
    while (at < count && frames[at] != (void *)CONTEXT_PC(context))
        at++;
    CHECK(at + 1 < count && frames[at + 1] == caller, "the trace misses the fault");
    dprintf(STDOUT_FILENO, "the fault is frame %d of %d\n", at, count);
}

__attribute__((noinline)) static void crash(volatile char *address)
{
    caller = __builtin_return_address(0);
    *address = 1;
}

int main(void)
{
    set_limit(RLIMIT_CORE, 0);
    install_altstack(128 * 1024);
    set_info_handler(SIGSEGV, report, SA_ONSTACK | SA_RESETHAND);
    burn(350 * MS);
    crash(map_stack(4096) - 1);
    return 1;
}
