// Computes, then execs another program with the same environment.
// The new program must start with a clean signal mask and run to completion.
#include "burn.h"
#include "host.h"

int main(void)
{
    unblock_all_signals();
    burn(300 * MS);
    execl(sibling_path("support/child"), "child", "100", "0", (char *)NULL);
    CHECK(false, "exec failed: %m");
}
