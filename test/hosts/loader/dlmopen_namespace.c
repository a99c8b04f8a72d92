// Works only in a plugin in a namespace of its own, with a second copy of libc, and unloads it.
#include "burn.h"
#include "host.h"
#include "plugins.h"

int main(void)
{
    for (int round = 0; round < 5; round++)
        run_loaded_plugin(dlmopen(LM_ID_NEWLM, sibling_path("support/libplugin_a.so"), RTLD_NOW),
                          50 * MS);
    puts("the plugin ran in its namespace");
}
