// Runs the plugin_work function of a library from support/, and unloads the library.
#ifndef PLUGINS_H
#define PLUGINS_H

#include "host.h"
#include <dlfcn.h>

static inline void run_loaded_plugin(void *plugin, long usec)
{
    CHECK(plugin != NULL, "%s", dlerror());
    int (*work)(long) = (int (*)(long))dlsym(plugin, "plugin_work");
    MUST(work && work(usec) == 1);
    MUST(dlclose(plugin) == 0);
}

static inline void run_plugin(const char *name, long usec)
{
    run_loaded_plugin(dlopen(sibling_path(name), RTLD_NOW), usec);
}

#endif
