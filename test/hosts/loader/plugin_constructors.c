// Works only while the loader holds its lock: in a plugin's IFUNC resolver, constructor and
// destructor, the last two of which also start a thread and wait for it.
#include "burn.h"
#include "host.h"
#include "plugins.h"

int main(void)
{
    for (int round = 0; round < 3; round++)
        run_plugin("support/libbusy_init.so", 0);
    puts("the plugin was loaded and unloaded");
}
