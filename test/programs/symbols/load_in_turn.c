// For each LIBRARY FUNCTION pair: loads it, calls it, prints where it was, and unloads it.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*function)(void) = library ? (void (*)(void))dlsym(library, argv[i + 1]) : NULL;
        if (!function)
            return 1;
        function();
        printf("%p\n", (void *)function);
        dlclose(library);
    }
    return 0;
}
