// Changes to / and, if started as root, becomes nobody while a thread is busy.
// The new directory and identity must hold in both threads.
#include "burn.h"
#include "host.h"
#include <grp.h>

enum {
    NOBODY = 65534
};
static pthread_barrier_t dropped;
static uid_t final_uid;

static void *work(void *arg)
{
    burn(100 * MS);
    pthread_barrier_wait(&dropped);
    burn(250 * MS);
    char directory[8];
    CHECK(getcwd(directory, sizeof directory) && !strcmp(directory, "/"),
          "working directory changed");
    CHECK(getuid() == final_uid && geteuid() == final_uid, "wrong user id");
    return NULL;
}

int main(void)
{
    const bool root = geteuid() == 0;
    final_uid = root ? NOBODY : geteuid();
    MUST(pthread_barrier_init(&dropped, NULL, 2) == 0);
    pthread_t worker = start_thread(work, NULL);
    burn(50 * MS);
    MUST(chdir("/") == 0);
    if (root)
        MUST(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    work(NULL);
    join_thread(worker);
    puts(root ? "finished as nobody in /" : "finished in / (setuid skipped)");
}
