// Takes every signal from a signalfd, having filled the set with memset, which includes those
// that libc keeps for itself. It must read only its own, with their values.
#include "burn.h"
#include "host.h"
#include <poll.h>
#include <sys/signalfd.h>

int main(void)
{
    sigset_t all;
    memset(&all, 0xff, sizeof all);
    MUST(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    struct pollfd ready = {.fd = signalfd(-1, &all, 0), .events = POLLIN};
    for (int round = 0; round < 25; round++) {
        struct signalfd_siginfo info;
        burn(10 * MS);
        CHECK(poll(&ready, 1, 0) == 0, "a foreign signal is waiting");
        MUST(sigqueue(getpid(), SIGRTMIN + round, (union sigval){.sival_int = round}) == 0);
        MUST(read(ready.fd, &info, sizeof info) == sizeof info);
        MUST((int)info.ssi_signo == SIGRTMIN + round && info.ssi_int == round);
    }
    puts("read only its own signals");
}
