// Computes, then execs another program with an empty environment. The new
// program must see no variables and inherit no timer or signal that kills it.
#include "burn.h"
#include "host.h"

int main(void)
{
    char *argv[] = {"child", "100", "0", NULL};
    char *envp[] = {NULL};
    unblock_all_signals();
    burn(300 * MS);
    execve(sibling_path("support/child"), argv, envp);
    CHECK(false, "exec failed: %m");
}
