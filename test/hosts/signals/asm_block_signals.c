// Blocks all signals in inline assembly under a small pending-signal limit, computes, and unblocks
// them. No SIGIO may come of a full queue.
#include "burn.h"
#include "host.h"
#include "kernel.h"

int main(void)
{
    set_limit(RLIMIT_SIGPENDING, 256);
    burn(150 * MS);
    inline_set_mask(~0ULL);
    burn(100 * MS);
    inline_set_mask(0);
    burn(50 * MS);
    puts("survived unblocking");
}
