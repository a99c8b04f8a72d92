// Usage: load_operators LIBRARY. A C program that gets to C++ only through dlopen().
#include "host.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    CHECK(library, "%s", dlerror());
    return ((int (*)(void))dlsym(library, "use_operators"))();
}
