// Tries execs that fail, while another thread waits to work. Each must set its errno, and both
// threads must go on being profiled.
#include "burn.h"
#include "host.h"

static pthread_barrier_t tried;

static void *work(void *unused)
{
    pthread_barrier_wait(&tried);
    burn(125 * MS);
    return NULL;
}

int main(void)
{
    char *arguments[] = {"nothing", NULL};
    MUST(pthread_barrier_init(&tried, NULL, 2) == 0);
    pthread_t worker = start_thread(work, NULL);
    for (int round = 0; round < 20; round++) {
        MUST(execv("/nonexistent", arguments) < 0 && errno == ENOENT);
        MUST(execl("/", "/", NULL) < 0 && errno == EACCES);
        MUST(execlp("./no such program", "nothing", NULL) < 0 && errno == ENOENT);
        MUST(fexecve(99, arguments, environ) < 0 && errno == EBADF);
    }
    work(NULL);
    join_thread(worker);
    puts("every exec failed as expected");
}
