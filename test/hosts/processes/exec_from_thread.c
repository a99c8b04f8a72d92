// Execs from a second thread while the others compute and start more. The new program must run
// to its end.
#include "burn.h"
#include "host.h"

#include <stdatomic.h>

static atomic_bool is_replacing;

static void *work(void *unused)
{
    burn(MS);
    return NULL;
}

static void *replace_process(void *unused)
{
    burn(250 * MS);
    is_replacing = true;
    execl(sibling_path("support/child"), "child", "30", "8", NULL);
    abort();
}

int main(void)
{
    start_thread(replace_process, NULL);
    for (;;) {
        pthread_t thread;
        int error = pthread_create(&thread, NULL, work, NULL);
        // The kernel refuses new threads once an exec has begun.
        CHECK(!error || (error == EAGAIN && is_replacing), "no thread: %s", strerror(error));
        if (!error)
            join_thread(thread);
    }
}
