// Forces a filter on threads that are busy. It kills for all but a few calls, and even for the
// return from a signal handler.
#include "burn.h"
#include "kernel.h"

static _Atomic int started, finished;
static _Atomic bool is_confined;

static void *work(void *unused)
{
    // The first allocation maps memory.
    for (bool is_first = true; !is_confined; is_first = false) {
        void *volatile block = malloc(5000);
        free(block);
        if (is_first)
            started++;
    }
    spin_without_calls();
    finished++;
    for (;;)
        pause();
    return NULL;
}

int main(void)
{
    const int allowed[] = {SYS_write, CALL_OF_PAUSE, SYS_clock_nanosleep, SYS_exit_group};
    burn(130 * MS);
    start_thread(work, NULL);
    start_thread(work, NULL);
    do
        usleep(5000);
    while (started < 2);
    allow_only(allowed, COUNT(allowed), SECCOMP_FILTER_FLAG_TSYNC);
    is_confined = true;
    while (finished < 2)
        usleep(1000);
    write_text(1, "all threads finished under the filter\n");
}
