// Overwrites its arguments and environment to set its title, as servers do, and makes itself
// undumpable. Then it closes its descriptors and works in a child.
#include "burn.h"
#include "host.h"
#include <sys/prctl.h>

int main(int argc, char **argv)
{
    for (char **variable = environ; *variable; variable++)
        memset(*variable, 'x', strlen(*variable));
    MUST(clearenv() == 0);
    memset(argv[0], 0, strlen(argv[0]));
    memcpy(argv[0], "w", 2);
    MUST(prctl(PR_SET_DUMPABLE, 0) == 0 && chdir("/") == 0);
    closefrom(3);
    pid_t child = must_fork();
    if (child == 0) {
        burn(250 * MS);
        exit(environ != NULL);
    }
    expect_exit(child, 0);
    puts("the worker finished");
}
