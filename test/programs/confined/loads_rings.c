// Loads liburing late, twice over, and prints how many waits ended early. Given a plugin built from
// rings.c, it loads that; else it asks liburing's own handle for the functions.
#include "ring.h"
#include <dlfcn.h>

static void *library;

#define LOADED(name) ((__typeof__(&(name)))dlsym(library, #name))

// io_uring_get_sqe() is not inline in every version.
static struct io_uring_sqe *next_request(struct io_uring *ring)
{
    return &ring->sq.sqes[ring->sq.sqe_tail++ & *ring->sq.kring_mask];
}

static int count_through_handle(void)
{
    struct io_uring ring;
    int early = 0;
    if (LOADED(io_uring_queue_init)(8, &ring, 0) < 0)
        exit(77);
    __typeof__(&io_uring_submit_and_wait) wait = LOADED(io_uring_submit_and_wait);
    for (long end = thread_cpu_usec() + 100 * MS; thread_cpu_usec() < end;) {
        struct io_uring_sqe *first = next_request(&ring);
        queue_batch(first, next_request(&ring));
        early += wait(&ring, 2) != 2 || io_uring_cq_ready(&ring) < 2;
        while (io_uring_cq_ready(&ring) < 2)
            wait(&ring, 2);
        io_uring_cq_advance(&ring, 2);
    }
    return early;
}

int count_early(const char *way);

int main(int argc, char **argv)
{
    int early = 0;
    MUST(dlsym(RTLD_DEFAULT, "io_uring_submit_and_wait") == NULL);
    for (int round = 0; round < 2; round++) {
        MUST(library = dlopen(argc > 1 ? argv[1] : "liburing.so.2", RTLD_NOW | RTLD_LOCAL));
        early += argc > 1 ? LOADED(count_early)("library") : count_through_handle();
        MUST(dlclose(library) == 0);
        // The next copy lands elsewhere.
        map_stack(64 * 1024);
    }
    printf("%d\n", early);
}
