// A worker starts under an RLIMIT_NOFILE of 16, then computes and exits with
// every descriptor in use. It must get all 13 above the standard ones.
#include "burn.h"
#include "host.h"

enum {
    LIMIT = 16
};

static void *work(void *arg)
{
    burn(350 * MS);
    return NULL;
}

int main(void)
{
    if (!getenv("HOST_WORKER")) {
        set_limit(RLIMIT_NOFILE, LIMIT);
        run_self_with("HOST_WORKER", "1");
        return 0;
    }
    int opened = 0;
    while (open("/dev/null", O_RDONLY) >= 0)
        opened++;
    CHECK(errno == EMFILE, "open: %m");
    run_threads(1, work);
    CHECK(opened == LIMIT - 3, "could open only %d of %d", opened, LIMIT - 3);
    printf("opened %d files\n", opened);
}
