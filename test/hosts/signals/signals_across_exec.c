// Ignores, blocks and leaves pending some signals, as nohup and shells do, then execs itself twice,
// the second time with an empty environment. Each program must inherit exactly that state.
#include "burn.h"
#include "host.h"
#include "kernel.h"

int main(int argc, char **argv)
{
    if (argc == 1) {
        sigset_t mask;
        sigemptyset(&mask);
        sigaddset(&mask, SIGUSR1);
        sigaddset(&mask, SIGPROF);
        MUST(sigprocmask(SIG_BLOCK, &mask, NULL) == 0 && raise(SIGUSR1) == 0);
        signal(SIGHUP, SIG_IGN);
        signal(SIGIO, SIG_IGN);
    }
    burn(argc < 3 ? 125 * MS : 0);
    dprintf(STDOUT_FILENO, "blocked %llx, ignored %llx, pending %llx\n",
            status_field("SigBlk:", 16), status_field("SigIgn:", 16), status_field("SigPnd:", 16));
    if (argc == 1)
        execl(self_path(), argv[0], "second", NULL);
    if (argc == 2)
        execle(self_path(), argv[0], "second", "third", NULL, (char *[]){NULL});
    return argc != 3;
}
