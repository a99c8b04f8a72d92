// Blocks all 64 signals through syscall(), as runtimes that distrust libc do. The mask must read
// back as set, and nothing may be pending.
#include "burn.h"
#include "host.h"
#include "kernel.h"

int main(void)
{
    uint64_t all = ~0ULL, mask, pending;
    MUST(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all) == 0);
    burn(250 * MS);
    MUST(syscall(SYS_rt_sigprocmask, SIG_SETMASK, NULL, &mask, sizeof mask) == 0);
    MUST(syscall(SYS_rt_sigpending, &pending, sizeof pending) == 0);
    CHECK(mask == BLOCKABLE_SIGNALS, "the mask reads back as %lx", mask);
    CHECK(pending == 0, "pending signals: %lx", pending);
    puts("everything stayed blocked");
}
