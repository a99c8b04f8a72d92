// Starts detached threads with a name, a stack size and a signal mask, inherited or given. Each
// must find exactly those.
#include "burn.h"
#include "host.h"
#include "kernel.h"
#include <semaphore.h>

static sem_t finished;

static void *describe(void *unused)
{
    pthread_attr_t attributes;
    size_t size;
    int detached;
    char name[16];
    burn(125 * MS);
    MUST(pthread_getattr_np(pthread_self(), &attributes) == 0);
    MUST(pthread_attr_getstacksize(&attributes, &size) == 0);
    MUST(pthread_attr_getdetachstate(&attributes, &detached) == 0);
    MUST(pthread_getname_np(pthread_self(), name, sizeof name) == 0);
    uint64_t mask = 0;
    MUST(inline_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)&mask, sizeof mask) == 0);
    printf("%s: stack %zu, detached %d, mask %lx\n", name, size, detached, mask);
    pthread_attr_destroy(&attributes);
    sem_post(&finished);
    return NULL;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGTERM);
    MUST(sem_init(&finished, 0, 0) == 0 && pthread_sigmask(SIG_BLOCK, &mask, NULL) == 0);
    MUST(pthread_setname_np(pthread_self(), "renamed") == 0);
    MUST(pthread_attr_init(&attributes) == 0);
    MUST(pthread_attr_setstacksize(&attributes, LEAST_THREAD_STACK + 64 * 1024) == 0);
    MUST(pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) == 0);
    MUST(pthread_create(&thread, &attributes, describe, NULL) == 0 && sem_wait(&finished) == 0);
    sigfillset(&mask);
    MUST(pthread_attr_setsigmask_np(&attributes, &mask) == 0);
    MUST(pthread_create(&thread, &attributes, describe, NULL) == 0 && sem_wait(&finished) == 0);
}
