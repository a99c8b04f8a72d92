// Asks for, sets and disables alternate stacks, through libc and syscall(), as language runtimes
// do. A new thread must have none, and bad requests must fail as usual.
#include "burn.h"
#include "host.h"
#include <sys/syscall.h>

static void expect_stack(void *base, int flags)
{
    stack_t seen, raw;
    MUST(sigaltstack(NULL, &seen) == 0 && syscall(SYS_sigaltstack, NULL, &raw) == 0);
    CHECK(seen.ss_sp == base && seen.ss_flags == flags, "sigaltstack shows another stack");
    CHECK(raw.ss_sp == base && raw.ss_flags == flags, "syscall() shows another stack");
}

static void *cycle(void *unused)
{
    expect_stack(NULL, SS_DISABLE);
    stack_t own = install_altstack(64 * 1024), old;
    MUST(sigaltstack(&(stack_t){.ss_sp = own.ss_sp, .ss_size = 100}, NULL) < 0 && errno == ENOMEM);
    MUST(sigaltstack(&(stack_t){own.ss_sp, 12345, own.ss_size}, NULL) < 0 && errno == EINVAL);
    burn(30 * MS);
    expect_stack(own.ss_sp, 0);
    MUST(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old) == 0 && old.ss_sp == own.ss_sp);
    MUST(munmap(own.ss_sp, own.ss_size) == 0);
    burn(100 * MS);
    expect_stack(NULL, SS_DISABLE);
    return NULL;
}

int main(void)
{
    cycle(NULL);
    run_threads(1, cycle);
    puts("alternate stacks read back as set");
}
