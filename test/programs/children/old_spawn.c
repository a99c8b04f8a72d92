// Calls the posix_spawn of programs that were built before glibc 2.15, which hands a file without
// "#!" to the shell. Exits with the child's status.
#include "host.h"

__asm__(".symver posix_spawn, posix_spawn@GLIBC_2.2.5");

int main(int argc, char **argv)
{
    pid_t child;
    int status;
    MUST(posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ) == 0);
    MUST(waitpid(child, &status, 0) == child);
    return WEXITSTATUS(status);
}
