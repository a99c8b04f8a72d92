// A server whose main thread stands in for its clients. Usage: server [REQUESTS]
// With a number, it answers that many requests, and rebuilds its index during the middle one.
// Without, it is kept busy until it is killed.
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LOOK_UP_STEPS = 500000,
    REBUILD_STEPS = 400000000
};

static int connection[2];
static long requests = -1;
static unsigned long checksum = 1;

static void look_up(void)
{
    for (long step = 0; step < LOOK_UP_STEPS; step++)
        checksum = checksum * 31 + (checksum >> 7);
}

static void rebuild_index(void)
{
    for (long step = 0; step < REBUILD_STEPS; step++)
        checksum = checksum * 33 + (checksum >> 5);
}

static void handle_request(long number)
{
    if (requests > 0 && number == requests / 2)
        rebuild_index();
    look_up();
}

static void *serve(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    struct pollfd client = {.fd = connection[1], .events = POLLIN};
    long number;
    while (poll(&client, 1, -1) == 1 && read(client.fd, &number, sizeof number) > 0) {
        handle_request(number);
        if (write(client.fd, &checksum, sizeof checksum) < 0)
            break;
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        requests = strtol(argv[1], NULL, 10);
    pthread_t worker;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, connection) != 0 ||
        pthread_create(&worker, NULL, serve, NULL) != 0)
        return 1;
    fputs("The server is ready\n", stderr);
    for (long number = 0; number != requests; number++) {
        unsigned long answer;
        if (requests > 0)
            usleep(2000);
        if (write(connection[0], &number, sizeof number) < 0 ||
            read(connection[0], &answer, sizeof answer) <= 0)
            return 1;
    }
    close(connection[0]);
    return pthread_join(worker, NULL);
}
