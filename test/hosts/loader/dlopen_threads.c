// Two threads load, call and unload plugins in a loop while main computes.
// Every load must succeed and nothing may deadlock on the loader's locks.
#include "burn.h"
#include "host.h"
#include <dlfcn.h>
#include <stdatomic.h>

static atomic_bool done;

static void *reload(void *name)
{
    do {
        void *plugin = dlopen(name, RTLD_NOW);
        CHECK(plugin, "%s", dlerror());
        int (*square)(int) = (int (*)(int))dlsym(plugin, "plugin_square");
        CHECK(square && square(12) == 144, "plugin gave a wrong answer");
        MUST(dlclose(plugin) == 0);
    } while (!done);
    return NULL;
}

int main(void)
{
    pthread_t first = start_thread(reload, "libplugin_a.so");
    pthread_t second = start_thread(reload, "libplugin_b.so");
    burn(350 * MS);
    done = true;
    join_thread(first);
    join_thread(second);
    puts("all plugin reloads succeeded");
}
