// Work for an io_uring that keeps the waiting thread busy in the kernel, where ticks then fall.
#ifndef RING_H
#define RING_H

#include "burn.h"
#include "host.h"
#include <liburing.h>

// A long read, and after it a short timeout: two completions.
static inline void queue_batch(struct io_uring_sqe *read, struct io_uring_sqe *timeout)
{
    static char buffer[1 << 20];
    static struct __kernel_timespec moment = {0, 200000};
    static int zeros;
    MUST(zeros || (zeros = open("/dev/zero", O_RDONLY)) > 0);
    io_uring_prep_read(read, zeros, buffer, sizeof buffer, 0);
    read->flags = IOSQE_IO_HARDLINK;
    io_uring_prep_timeout(timeout, &moment, 0, 0);
}

// For a caller that enters the kernel itself.
static inline void publish_requests(struct io_uring *ring)
{
    // Newer versions of liburing do without the array.
    for (unsigned i = 0; ring->sq.array && i < *ring->sq.kring_entries; i++)
        ring->sq.array[i] = i;
    io_uring_smp_store_release(ring->sq.ktail, ring->sq.sqe_head = ring->sq.sqe_tail);
}

// `wait` submits a batch and waits for all of it. Returns how often it came back early.
static inline int count_early_returns(struct io_uring *ring, int (*wait)(struct io_uring *),
                                      long usec)
{
    int early = 0;
    for (long end = thread_cpu_usec() + usec; thread_cpu_usec() < end;) {
        struct io_uring_sqe *first = io_uring_get_sqe(ring);
        queue_batch(first, io_uring_get_sqe(ring));
        early += wait(ring) < 0 || io_uring_cq_ready(ring) < 2;
        while (io_uring_cq_ready(ring) < 2)
            io_uring_submit_and_wait(ring, 2);
        io_uring_cq_advance(ring, 2);
    }
    return early;
}

#endif
