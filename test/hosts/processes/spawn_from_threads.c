// Several threads start programs of another libc, while the main thread counts on getting the
// lowest descriptor. The children must run, and leave nothing behind in the parent's memory.
#include "burn.h"
#include "host.h"

#include <stdatomic.h>

enum {
    THREADS = 3,
    CHILDREN = 60, // for each thread
};

static char *arguments[] = {"child", "argument", NULL};
static char *program;
static atomic_int finished;

static pid_t start_child(bool by_vfork)
{
    pid_t child = by_vfork ? vfork() : -1;
    if (child == 0) {
        execv(program, arguments);
        _exit(1);
    }
    MUST(by_vfork || posix_spawn(&child, program, NULL, NULL, arguments, environ) == 0);
    return child;
}

static void *start_children(void *unused)
{
    for (int i = 0; i < CHILDREN; i++)
        expect_exit(start_child(i % 2), 7);
    finished++;
    return NULL;
}

static long mapped_pages(void)
{
    char text[128] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    MUST(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return atol(text);
}

int main(void)
{
    pthread_t threads[THREADS];
    program = sibling_path("support/musl_child");
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(start_children, NULL);
    while (finished < THREADS) {
        int fd = dup(0);
        CHECK(fd == 3 && close(fd) == 0, "got descriptor %d", fd);
        sched_yield();
    }
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);

    burn(200 * MS);
    long before = mapped_pages();
    for (int i = 0; i < CHILDREN; i++)
        expect_exit(start_child(true), 7);
    long growth = mapped_pages() - before;
    CHECK(growth < CHILDREN, "grew by %ld pages", growth);
    puts("all ran");
}
