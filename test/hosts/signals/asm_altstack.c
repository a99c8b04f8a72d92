// Installs a small alternate stack in inline assembly, as Go's runtime does, and later removes and
// unmaps it. Its handler must run there, and nothing may overflow it.
#include "burn.h"
#include "host.h"
#include "kernel.h"

static stack_t own;
static volatile sig_atomic_t ran_there;

static void note_stack(int signo)
{
    ran_there = is_on_stack(&own, __builtin_frame_address(0));
    burn(10 * MS);
}

int main(void)
{
    own.ss_size = sysconf(_SC_MINSIGSTKSZ) + 2048;
    own.ss_sp = map_stack(own.ss_size);
    MUST(inline_syscall(SYS_sigaltstack, (long)&own, 0, 0, 0) == 0);
    set_handler(SIGUSR1, note_stack, SA_ONSTACK);
    burn(150 * MS);
    MUST(raise(SIGUSR1) == 0);
    CHECK(ran_there, "the handler ran elsewhere");
    MUST(inline_syscall(SYS_sigaltstack, (long)&(stack_t){.ss_flags = SS_DISABLE}, 0, 0, 0) == 0);
    MUST(munmap(own.ss_sp, own.ss_size) == 0);
    burn(100 * MS);
    puts("own alternate stack was used");
}
