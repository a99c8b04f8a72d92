// Its first thread is started by a plugin that binds to libc ahead of any preloaded library.
#include "burn.h"
#include "host.h"
#include <dlfcn.h>

static void *work(void *unused)
{
    burn(250 * MS);
    return NULL;
}

int main(void)
{
    void *plugin = dlopen("libthread_starter.so", RTLD_NOW | RTLD_DEEPBIND);
    CHECK(plugin, "%s", dlerror());
    void (*run_on_thread)(void *(*)(void *)) = dlsym(plugin, "run_on_thread");
    run_on_thread(work);
    puts("the plugin's thread finished");
}
