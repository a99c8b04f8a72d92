// Enters modes of its CPU, forbids itself new executable memory, core dumps and its perf
// events, and tries filters that the kernel rejects. None of that is a reason to stop profiling it.
#include "burn.h"
#include "kernel.h"

enum {
    SET_MDWE = 65
};

static void *work(void *unused)
{
    burn(45 * MS);
    return NULL;
}

static void try_bad_filters(void)
{
    struct sock_filter kills = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    struct sock_filter jumps_out[] = {BPF_STMT(BPF_JMP | BPF_JA, 5), kills};
    struct sock_fprog bad[] = {{0, &kills}, {1, NULL}, {1, (void *)64}, {2, jumps_out}};
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    for (int i = 0; i < COUNT(bad); i++)
        MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &bad[i]) < 0);
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 64) < 0 && errno == EFAULT);
    MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 1 << 30, &(struct sock_fprog){1, &kills}));
    MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) < 0 && errno == EINVAL);
}

int main(void)
{
    burn(10 * MS);
    try_bad_filters();
    MUST(enter_cpu_modes() == 0);
    MUST(prctl(PR_SET_DUMPABLE, 0) == 0);
    // Not every kernel or CPU has these.
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    prctl(SET_MDWE, 1, 0, 0, 0);
    work(NULL);
    run_threads(1, work);
    run_in_child(work);
    puts("burned in all those modes");
}
