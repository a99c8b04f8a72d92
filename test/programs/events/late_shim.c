// A malloc that works only once its constructor has run.
#include <dlfcn.h>
#include <stddef.h>

static void *(*next_malloc)(size_t);

__attribute__((constructor)) static void find_next(void)
{
    next_malloc = dlsym(RTLD_NEXT, "malloc");
}

void *malloc(size_t size)
{
    return next_malloc(size);
}
