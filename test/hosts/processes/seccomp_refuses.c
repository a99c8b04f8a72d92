// Confines itself with a seccomp filter under which the calls that profilers like fail, then
// starts a thread and a child. All must finish.
#include "burn.h"
#include "host.h"
#include "kernel.h"

static void *work(void *unused)
{
    burn(30 * MS);
    return NULL;
}

int main(void)
{
    const unsigned refused[] = {SYS_perf_event_open, SYS_timer_create, SYS_process_vm_readv,
                                SYS_mincore,         SYS_getrandom,    SYS_membarrier,
                                SYS_sigaltstack};
    for (int i = 0; i < COUNT(refused); i++)
        forbid_syscall(refused[i], EPERM);
    run_threads(2, work);
    run_in_child(work);
    burn(250 * MS);
    puts("finished under the filter");
}
