// A subject that waits for a word on its standard input, does what that names, and says "ready".
#include "subject.h"

#include <dlfcn.h>
#include <sched.h>
#include <semaphore.h>

enum {
    MIB = 1 << 20
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t call, done;
static void *volatile kept;

static NOT_INLINED void keep_before(void)
{
    kept = memset(malloc(40 * MIB), 1, 40 * MIB);
}

static NOT_INLINED void keep_after(void)
{
    free(kept);
    for (int i = 0; i < 3; i++)
        kept = memset(malloc(MIB), 1, MIB);
}

static NOT_INLINED void *old_worker(void *unused)
{
    for (;;) {
        sem_wait(&call);
        burn(200 * MS);
        sem_post(&done);
    }
    return unused;
}

static NOT_INLINED void *new_worker(void *unused)
{
    burn(100 * MS);
    return unused;
}

static NOT_INLINED void *wait_for_mutex(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static NOT_INLINED void contend(void)
{
    pthread_mutex_lock(&mutex);
    pthread_t waiter = start_thread(wait_for_mutex, NULL);
    usleep(100000);
    pthread_mutex_unlock(&mutex);
    join_thread(waiter);
}

static void obey(const char *word)
{
    if (strcmp(word, "burn") == 0) {
        burn(100 * MS);
    } else if (strcmp(word, "threads") == 0) {
        sem_post(&call);
        join_thread(start_thread(new_worker, NULL));
        sem_wait(&done);
    } else if (strcmp(word, "keep-before") == 0) {
        keep_before();
    } else if (strcmp(word, "keep-after") == 0) {
        keep_after();
    } else if (strcmp(word, "contend") == 0) {
        contend();
    } else if (strcmp(word, "fork") == 0) {
        // The child takes the words until it exits.
        pid_t child = must_fork();
        if (child)
            expect_exit(child, 7);
    } else if (strcmp(word, "exec") == 0) {
        execl(self_path(), "again", "serve", "1", NULL);
    } else if (strcmp(word, "exit") == 0) {
        exit(7);
    } else if (strcmp(word, "unshare") == 0) {
        MUST(unshare(CLONE_THREAD) == 0);
    } else if (strcmp(word, "forbid-timers") == 0) {
        kill_for(SYS_timer_settime, SECCOMP_FILTER_FLAG_TSYNC);
    } else if (strcmp(word, "forbid-perf") == 0) {
        kill_for(SYS_perf_event_open, SECCOMP_FILTER_FLAG_TSYNC);
    } else if (strcmp(word, "hide") == 0) {
        MUST(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0);
    } else {
        CHECK(dlopen(word, RTLD_LAZY), "%s", dlerror());
    }
}

static void serve(const char *threads)
{
    char word[PATH_MAX];
    if (atoi(threads) > 1)
        start_thread(old_worker, NULL);
    for (ready(); scanf("%4095s", word) == 1; ready())
        obey(word);
}

int main(int argc, char **argv)
{
    (void)argc;
    return run_scenario((const struct scenario[]){{"serve", serve}, {0}}, argv);
}
