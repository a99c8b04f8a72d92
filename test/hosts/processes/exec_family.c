// Replaces itself through every form of exec in turn, computing before each. Arguments and
// environment must arrive intact.
#include "burn.h"
#include "host.h"
#include "kernel.h"

int main(int argc, char **argv)
{
    const int step = argc > 1 ? atoi(argv[1]) : 0;
    char next[16], *self = self_path();
    char *arguments[] = {self, next, "two words", "", NULL};
    snprintf(next, sizeof next, "%d", step + 1);
    if (step == 0)
        MUST(setenv("PATH", sibling_path(""), 1) == 0);
    else
        MUST(argc == 4 && strcmp(argv[2], "two words") == 0 && !*argv[3] && getenv("PATH"));
    burn(25 * MS);
    switch (step) {
    case 0:
        return execl(self, self, next, "two words", "", NULL);
    case 1:
        return execlp("exec_family", self, next, "two words", "", NULL);
    case 2:
        return execle(self, self, next, "two words", "", NULL, environ);
    case 3:
        return execv(self, arguments);
    case 4:
        return execvp("exec_family", arguments);
    case 5:
        return execvpe("exec_family", arguments, environ);
    case 6:
        return execve(self, arguments, environ);
    case 7:
        return fexecve(open(self, O_RDONLY | O_CLOEXEC), arguments, environ);
    case 8:
        return execveat(AT_FDCWD, self, arguments, environ, 0);
    case 9:
        return (int)syscall(SYS_execve, self, arguments, environ);
    case 10:
        return (int)inline_syscall(SYS_execve, (long)self, (long)arguments, (long)environ, 0);
    default:
        return printf("%d execs\n", step) < 0;
    }
}
