// Reads the clock through libc where the agent must not: with a thread pointer at memory of its own
// or at nothing, and in seccomp's strict mode, where only the coarse clocks can be read.
#include "burn.h"
#include "kernel.h"
#include <sys/time.h>

#define WITHOUT_LIBC __attribute__((noinline, noclone, no_stack_protector))

enum {
    READS = 20000
};

static uintptr_t area[4096];

WITHOUT_LIBC static bool reads_with(uintptr_t pointer)
{
    uintptr_t libcs = get_thread_pointer();
    struct timeval now;
    int failures = 0;
    set_thread_pointer(pointer);
    for (int i = 0; i < READS; i++)
        failures += gettimeofday(&now, NULL) != 0;
    set_thread_pointer(libcs);
    return failures == 0;
}

int main(void)
{
    struct timespec now;
    burn(250 * MS);
    for (int i = 0; i < COUNT(area); i++)
        area[i] = 16;
    MUST(reads_with(0) && reads_with((uintptr_t)&area[COUNT(area) / 2]));
    for (int i = 0; i < COUNT(area); i++)
        CHECK(area[i] == 16, "something wrote through the thread pointer");

    // A container's filter rules this mode out.
    bool is_strict = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0;
    for (int i = 0; i < READS; i++)
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    write_text(STDOUT_FILENO, is_strict ? "read it in strict mode\n" : "strict mode is refused\n");
    syscall(SYS_exit, 0);
}
