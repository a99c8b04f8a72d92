// Forks from a second thread. The child, whose only thread is not a main thread, starts threads,
// forks again and ends by returning from the thread's function.
#include "burn.h"
#include "host.h"

static void *work(void *unused)
{
    burn(65 * MS);
    return NULL;
}

static void *fork_twice(void *unused)
{
    for (int generation = 0; generation < 2; generation++) {
        pid_t child = must_fork();
        if (child > 0) {
            expect_exit(child, 0);
            break;
        }
        run_threads(1, work);
        work(NULL);
    }
    return NULL;
}

int main(void)
{
    run_threads(1, fork_twice);
    puts("both generations ended");
}
