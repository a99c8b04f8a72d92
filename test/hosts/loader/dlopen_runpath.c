// A library dlopens a plugin by bare name through its own $ORIGIN RUNPATH.
// The search path must be the caller's: the library finds it, main does not.
#include "burn.h"
#include "host.h"
#include <dlfcn.h>

const char *loader_open(void **handle);

int main(void)
{
    burn(350 * MS);
    CHECK(!dlopen("libprivate.so", RTLD_NOW), "main found the private plugin");
    void *plugin;
    const char *error = loader_open(&plugin);
    CHECK(!error, "%s", error);
    int (*square)(int) = (int (*)(int))dlsym(plugin, "plugin_square");
    CHECK(square && square(9) == 81, "plugin gave a wrong answer");
    puts("plugin found through the library's RUNPATH");
}
