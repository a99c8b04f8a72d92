// Blocks all signals in inline assembly, computes, and execs itself with an empty environment.
// The new program unblocks them, and must not be hit by one that was left pending.
#include "burn.h"
#include "host.h"
#include "kernel.h"

int main(int argc, char **argv)
{
    if (argc > 1) {
        inline_set_mask(0);
        puts("nothing was pending");
        return 0;
    }
    burn(250 * MS);
    inline_set_mask(~0ULL);
    burn(30 * MS);
    execle(self_path(), argv[0], "again", NULL, (char *[]){NULL});
    CHECK(false, "exec failed: %m");
}
