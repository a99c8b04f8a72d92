// Starts again with a copy of the preloaded library in front of the original, as a launcher from
// one installation does under that of another. Then it changes its user id beside a thread.
#include "burn.h"
#include "host.h"
#include <sys/sendfile.h>

static void *work(void *unused)
{
    burn(250 * MS);
    return NULL;
}

static void run_with_copy_of(const char *library)
{
    const char *copy = make_temp_file();
    char both[2 * PATH_MAX] = "";
    if (library) {
        int from = open(library, O_RDONLY), to = open(copy, O_WRONLY);
        MUST(sendfile(to, from, NULL, INT_MAX) > 0 && close(from) == 0 && close(to) == 0);
        snprintf(both, sizeof both, "%s:%s", copy, library);
    }
    MUST(setenv("LD_PRELOAD", both, 1) == 0);
    run_self_with("PRELOADED_TWICE", "1");
    MUST(unlink(copy) == 0);
}

int main(void)
{
    if (!getenv("PRELOADED_TWICE")) {
        run_with_copy_of(getenv("LD_PRELOAD"));
        return 0;
    }
    alarm(20);
    pthread_t thread = start_thread(work, NULL);
    MUST(setuid(getuid()) == 0);
    join_thread(thread);
    puts("the thread answered");
}
