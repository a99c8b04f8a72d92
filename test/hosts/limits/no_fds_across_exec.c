// Execs itself with an empty environment from a fork child, while threads compute. The new
// program must find only descriptors 0 to 2.
#include "burn.h"
#include "host.h"

static void *work(void *unused)
{
    burn(125 * MS);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        for (int fd = 3; fd < 70000; fd++)
            CHECK(fcntl(fd, F_GETFD) < 0, "inherited descriptor %d", fd);
        return 0;
    }
    const char *self = self_path();
    pthread_t workers[] = {start_thread(work, NULL), start_thread(work, NULL)};
    for (int round = 0; round < 4; round++) {
        pid_t child = must_fork();
        if (child == 0)
            _exit(execle(self, argv[0], "again", NULL, (char *[]){NULL}));
        expect_exit(child, 0);
    }
    for (int i = 0; i < COUNT(workers); i++)
        join_thread(workers[i]);
    puts("nothing was inherited");
}
