// Cuts its work short with a fast timer whose handler jumps out, with and without restoring the
// mask, from the normal and from an alternate stack. It must end with no signal blocked.
#include "burn.h"
#include "host.h"
#include "kernel.h"
#include <setjmp.h>

static sigjmp_buf timeout;

static void jump_out(int signo)
{
    siglongjmp(timeout, 1);
}

static void work_in_slices(int flags)
{
    const long deadline = thread_cpu_usec() + 75 * MS;
    set_handler(SIGALRM, jump_out, flags);
    while (thread_cpu_usec() < deadline) {
        if (sigsetjmp(timeout, !(flags & SA_NODEFER)) == 0) {
            ualarm(300, 0);
            burn(10000 * MS);
        }
    }
}

int main(void)
{
    install_altstack(sysconf(_SC_MINSIGSTKSZ) + 4096);
    work_in_slices(0);
    work_in_slices(SA_NODEFER);
    work_in_slices(SA_ONSTACK);
    work_in_slices(SA_ONSTACK | SA_NODEFER);
    CHECK(status_field("SigBlk:", 16) == 0, "signals were left blocked");
    puts("every jump landed");
}
