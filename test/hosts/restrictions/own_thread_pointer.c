// Points its thread pointer at memory of its own, as Zig's start-up code and Wine do, and at
// nothing. It burns and takes a signal like that, and exits without giving libc's pointer back.
#include "kernel.h"

#define WITHOUT_LIBC __attribute__((noinline, noclone, no_stack_protector))

static uintptr_t area[4096];
static volatile uintptr_t seen_by_handler;

WITHOUT_LIBC static void burn(long ns)
{
    struct timespec now = {0};
    long end = 0;
    do {
        for (int i = 0; i < 100000; i++)
            __asm__ volatile("" : "+r"(i));
        inline_syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (long)&now, 0, 0);
        end = end ? end : now.tv_sec * 1000000000 + now.tv_nsec + ns;
    } while (now.tv_sec * 1000000000 + now.tv_nsec < end);
}

WITHOUT_LIBC static void on_signal(int signo)
{
    seen_by_handler = get_thread_pointer();
}

WITHOUT_LIBC static bool works_with(uintptr_t pointer)
{
    set_thread_pointer_by_libc(pointer);
    burn(65000000);
    syscall(SYS_kill, syscall(SYS_getpid), SIGUSR1);
    return get_thread_pointer() == pointer && seen_by_handler == pointer;
}

WITHOUT_LIBC int main(void)
{
    // The loader needs libc's pointer to bind a function.
    syscall(SYS_getpid);
    set_handler(SIGUSR1, on_signal, SA_ONSTACK);
    for (int i = 0; i < COUNT(area); i++)
        area[i] = 16;
    bool is_well = works_with(0) && works_with((uintptr_t)&area[COUNT(area) / 2]);
    for (int i = 0; i < COUNT(area); i++)
        is_well &= area[i] == 16;
    if (is_well)
        syscall(SYS_write, 1, "kept its pointer\n", 17);
    syscall(SYS_exit_group, !is_well);
}
