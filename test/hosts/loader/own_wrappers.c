// Wraps pthread_create and fork itself, and finds the real ones with RTLD_NEXT. Its wrappers must
// see exactly its own calls.
#include "burn.h"
#include "host.h"
#include <dlfcn.h>

static int threads, forks;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
    threads++;
    return next(thread, attributes, body, argument);
}

pid_t fork(void)
{
    __typeof__(fork) *next = dlsym(RTLD_NEXT, "fork");
    forks++;
    return next();
}

static void *work(void *unused)
{
    burn(125 * MS);
    return NULL;
}

int main(void)
{
    pid_t child = must_fork();
    run_threads(1, work);
    if (child > 0)
        expect_exit(child, 0);
    printf("%d thread, %d fork\n", threads, forks);
}
