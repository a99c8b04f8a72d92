// Loads a plugin from a memory file that it closes at once, so that the plugin's path leads to
// something else: a pipe that never delivers.
#include "burn.h"
#include "host.h"
#include "plugins.h"
#include <sys/sendfile.h>

int main(void)
{
    char path[32];
    int memory = memfd_create("plugin", 0), ends[2];
    int file = open(sibling_path("support/libplugin_a.so"), O_RDONLY);
    MUST(memory >= 0 && sendfile(memory, file, NULL, 1 << 24) > 0 && pipe(ends) == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", memory);
    void *plugin = dlopen(path, RTLD_NOW);
    MUST(dup2(ends[0], memory) == memory);
    run_loaded_plugin(plugin, 50 * MS);
    burn(250 * MS);
    puts("the plugin ran from memory");
}
