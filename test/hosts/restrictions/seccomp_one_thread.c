// One thread installs a filter that kills for what profilers need, then starts a thread, a fork and
// a program, which inherit it. The main thread stays free, and burns afterwards.
#include "burn.h"
#include "kernel.h"

static void *compute(void *unused)
{
    spin_without_calls();
    return NULL;
}

static void *confined(void *unused)
{
    const int lethal[] = {SYS_getpid,       SYS_gettid,      SYS_timer_create, SYS_timer_delete,
                          SYS_rt_sigreturn, SYS_sigaltstack, SYS_clock_gettime};
    install_filter(lethal, COUNT(lethal), SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, 0);
    compute(NULL);
    run_threads(1, compute);
    run_in_child(compute);
    run_self_with("IS_CHILD", "1");
    return NULL;
}

int main(void)
{
    if (getenv("IS_CHILD"))
        return 0;
    run_threads(1, confined);
    burn(130 * MS);
    puts("the confined thread and its offspring finished");
}
