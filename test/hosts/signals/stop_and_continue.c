// Stops and continues a busy child, as a shell's job control does. It must hear of exactly those
// changes, and the child must finish.
#include "burn.h"
#include "host.h"
#include <sys/prctl.h>

int main(void)
{
    int status, gate[2];
    MUST(pipe(gate) == 0);
    pid_t child = must_fork();
    if (child == 0) {
        char byte;
        MUST(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
        burn(250 * MS);
        exit(read(gate[0], &byte, 1) == 1 ? 0 : 1);
    }
    for (int round = 0; round < 40; round++) {
        usleep(3000);
        MUST(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
        MUST(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
        MUST(kill(child, SIGCONT) == 0 && waitpid(child, &status, WCONTINUED) == child);
        MUST(WIFCONTINUED(status));
    }
    write_text(gate[1], "x");
    expect_exit(child, 0);
    puts("the child stopped and continued");
}
