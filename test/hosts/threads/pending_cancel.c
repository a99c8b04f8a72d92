// A thread with a cancellation pending computes, allocates, starts a thread, forks and returns.
// None of that is a cancellation point, so it must not be cancelled.
#include "burn.h"
#include "host.h"

static pthread_t helper;
static pid_t child;

static void *nothing(void *unused)
{
    return NULL;
}

static void *work(void *result)
{
    MUST(pthread_cancel(pthread_self()) == 0);
    burn(250 * MS);
    for (int i = 0; i < 100; i++) {
        void *volatile block = malloc(100000);
        free(block);
    }
    helper = start_thread(nothing, NULL);
    child = must_fork();
    if (child == 0)
        _exit(5);
    return result;
}

int main(void)
{
    CHECK(join_thread(start_thread(work, &helper)) == &helper, "the thread was cancelled");
    join_thread(helper);
    expect_exit(child, 5);
    puts("no cancellation point was added");
}
