// Changes its user id in a loop while threads start, work and end. libc makes each thread follow
// by signal 33, and waits for every answer.
#include "burn.h"
#include "host.h"
#include <stdatomic.h>

static atomic_bool done;

static void *work(void *unused)
{
    burn(2 * MS);
    return NULL;
}

static void *churn(void *unused)
{
    for (int round = 0; round < 65; round++)
        run_threads(2, work);
    done = true;
    return NULL;
}

int main(void)
{
    burn(10 * MS);
    pthread_t churner = start_thread(churn, NULL);
    while (!done) {
        MUST(seteuid(geteuid()) == 0);
        usleep(200);
    }
    join_thread(churner);
    puts("every thread answered");
}
