// Starts again under small limits on its stack, address space and descriptors, as a sandbox or a
// judge would set. It must still get the memory that it needs.
#include "burn.h"
#include "host.h"

int main(int argc, char **argv)
{
    if (argc == 1) {
        set_limit(RLIMIT_STACK, 64 * 1024);
        set_limit(RLIMIT_AS, 32 << 20);
        set_limit(RLIMIT_NOFILE, 8);
        execl(self_path(), argv[0], "again", NULL);
        return 127;
    }
    burn(250 * MS);
    map_stack(16 << 20);
    puts("ran within the limits");
}
