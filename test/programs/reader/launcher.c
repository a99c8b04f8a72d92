// To be linked statically. Does what its first argument says:
//   exec COMMAND...                          becomes the command
//   spawn COMMAND..., spawn-twice COMMAND... runs it as a child
//   wait                                     waits for the end of stdin
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int spawn(char **command)
{
    if (fork() == 0) {
        execv(command[0], command);
        _exit(127);
    }
    int status;
    return wait(&status) < 0 || status != 0;
}

int main(int argc, char **argv)
{
    char byte;
    if (argc < 3)
        return read(STDIN_FILENO, &byte, 1) != 0;
    if (strcmp(argv[1], "exec") == 0)
        return execv(argv[2], argv + 2);
    return spawn(argv + 2) || (strcmp(argv[1], "spawn-twice") == 0 && spawn(argv + 2));
}
