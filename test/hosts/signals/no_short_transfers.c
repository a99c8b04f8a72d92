// Makes large transfers that the kernel cuts short if a signal is pending, and raw futex waits.
// None may end early.
#include "burn.h"
#include "host.h"
#include <linux/futex.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum {
    SIZE = 2 << 20,
    ROUNDS = 25
};
static int ends[2];

static void *drain(void *unused)
{
    static char block[SIZE];
    for (int round = 0; round < ROUNDS; round++)
        CHECK(recv(ends[1], block, SIZE, MSG_WAITALL) == SIZE, "recv was cut short");
    return NULL;
}

int main(void)
{
    static char block[SIZE];
    const struct timeval patience = {60, 0};
    int zero = open("/dev/zero", O_RDONLY), word = 0;
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    MUST(setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0);
    pthread_t drainer = start_thread(drain, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        burn(10 * MS);
        CHECK(read(zero, block, SIZE) == SIZE, "read was cut short");
        CHECK(getrandom(block, SIZE / 4, 0) == SIZE / 4, "getrandom was cut short");
        CHECK(write(ends[0], block, SIZE) == SIZE, "write was cut short");
        long result = syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){0, 1000000});
        CHECK(result < 0 && errno == ETIMEDOUT, "a futex wait ended early: %m");
    }
    join_thread(drainer);
    puts("every transfer was whole");
}
