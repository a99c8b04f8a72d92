// Usage: loads_plugins LIBRARY... Loads each in turn, lets it map its memory, and unloads it.
#include "scenario.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        CHECK(library, "%s", dlerror());
        bool (*maps)(void) = dlsym(library, "plugin_maps");
        MUST(!maps || maps());
        MUST(i == argc - 1 || dlclose(library) == 0);
    }
    return 0;
}
