// Four threads fork, spawn and start threads at once, while one holds the loader's lock. Every
// child must run to its end.
#include "burn.h"
#include "host.h"
#include <link.h>

static int hold_loader_lock(struct dl_phdr_info *info, size_t size, void *unused)
{
    burn(MS);
    return 1;
}

static void *nothing(void *unused)
{
    return NULL;
}

static void *make_children(void *index)
{
    for (int round = 0; round < 20; round++) {
        pid_t child;
        dl_iterate_phdr(hold_loader_lock, NULL);
        run_threads(1, nothing);
        if (index == NULL) {
            MUST(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
        } else if ((child = must_fork()) == 0) {
            burn(3 * MS);
            _exit(0);
        }
        expect_exit(child, 0);
    }
    return NULL;
}

int main(void)
{
    run_threads(4, make_children);
    puts("every child ended");
}
