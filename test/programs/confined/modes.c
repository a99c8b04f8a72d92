// Restricts itself in the way that its argument names, which leaves the agent room, and then
// computes in after().
#include "burn.h"
#include "kernel.h"
#include <asm/prctl.h>

static _Atomic bool is_confined;

__attribute__((noinline, noclone, no_stack_protector)) static void after(void)
{
    spin_without_calls();
    __asm__ volatile("");
}

// Only calls from the program's own code are dispatched, and the libraries lie above it.
static void narrow_dispatch(void)
{
    extern char etext[];
    prctl(59, 1, etext, (1UL << 47) - (uintptr_t)etext, NULL);
    after();
}

static void filter_in_vfork(void)
{
    pid_t child = vfork();
    if (child == 0) {
        kill_for(SYS_timer_create, 0);
        kill_for(SYS_rt_sigpending, 0);
        kill_for(SYS_gettid, 0);
        execl("/bin/true", "true", NULL);
        _exit(1);
    }
    expect_exit(child, 0);
    CHECK(!getenv("SAMPLER_BARRED_CALLS"), "the child's filter is taken for the parent's");
    after();
}

static void *work_until_confined(void *unused)
{
    while (!is_confined)
        burn(MS);
    after();
    return NULL;
}

static void busy_threads(void)
{
    const int lethal[] = {SYS_perf_event_open, SYS_process_vm_readv, SYS_prctl, SYS_nanosleep};
    pthread_t threads[] = {start_thread(work_until_confined, NULL),
                           start_thread(work_until_confined, NULL)};
    burn(10 * MS);
    install_filter(lethal, COUNT(lethal), SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW,
                   SECCOMP_FILTER_FLAG_TSYNC);
    is_confined = true;
    for (int i = 0; i < COUNT(threads); i++)
        join_thread(threads[i]);
}

__attribute__((no_stack_protector)) static void *work_without_pointer(void *unused)
{
    uintptr_t libcs = 0;
    inline_syscall(SYS_arch_prctl, ARCH_GET_FS, (long)&libcs, 0, 0);
    inline_syscall(SYS_arch_prctl, ARCH_SET_FS, 0, 0, 0);
    after();
    inline_syscall(SYS_arch_prctl, ARCH_SET_FS, (long)libcs, 0, 0);
    return NULL;
}

static void pointer_in_thread(void)
{
    run_threads(1, work_without_pointer);
}

// The agent's alternate stack, by which it finds the pointer, is replaced too.
static void own_stack(void)
{
    stack_t stack = {map_stack(64 * 1024), 0, 64 * 1024};
    MUST(inline_syscall(SYS_sigaltstack, (long)&stack, 0, 0, 0) == 0);
    work_without_pointer(NULL);
}

int main(int argc, char **argv)
{
#define RUN_IF_NAMED(mode)           \
    if (strcmp(argv[1], #mode) == 0) \
    mode()
    RUN_IF_NAMED(narrow_dispatch);
    RUN_IF_NAMED(filter_in_vfork);
    RUN_IF_NAMED(busy_threads);
    RUN_IF_NAMED(pointer_in_thread);
    RUN_IF_NAMED(own_stack);
}
