// Does all its work in a plugin that is unloaded before exit.
// dlclose must really unload it.
#include "burn.h"
#include "host.h"
#include <dlfcn.h>

int main(void)
{
    void *plugin = dlopen("libplugin_a.so", RTLD_NOW);
    CHECK(plugin, "%s", dlerror());
    int (*work)(long) = (int (*)(long))dlsym(plugin, "plugin_work");
    CHECK(work && work(350 * MS) == 1, "plugin gave a wrong answer");
    MUST(dlclose(plugin) == 0);
    CHECK(!dlopen("libplugin_a.so", RTLD_NOW | RTLD_NOLOAD), "still loaded");
    puts("plugin ran and was unloaded");
}
