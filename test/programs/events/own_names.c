// Usage: own_names LIBRARY MALLOC REALLOC FREE [mixed]. Loads an allocator and calls it by these
// names. With "mixed", it is the process's malloc too, and blocks cross between the two.
#include "scenario.h"

#include <dlfcn.h>

static void *(*own_malloc)(size_t), *(*own_realloc)(void *, size_t);
static void (*own_free)(void *);
static void *volatile sink;

KEEP static void leaks(void)
{
    sink = own_malloc(100000);
}

KEEP static void frees(void *(*allocate)(size_t), void (*release)(void *))
{
    release(sink = allocate(3000));
    sink = NULL;
}

KEEP static void moves(void)
{
    sink = own_realloc(own_malloc(10), 70000);
}

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW);
    CHECK(library, "%s", dlerror());
    own_malloc = dlsym(library, argv[2]);
    own_realloc = dlsym(library, argv[3]);
    own_free = dlsym(library, argv[4]);
    for (int i = 0; i < 10; i++) {
        leaks();
        moves();
        frees(argc > 5 ? malloc : own_malloc, own_free);
        frees(own_malloc, argc > 5 ? free : own_free);
    }
    return 0;
}
