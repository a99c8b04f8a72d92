// Awaits all 64 signals through syscall(), with rt_sigtimedwait and with a signalfd. It must see
// only those that it sent.
#include "burn.h"
#include "host.h"
#include "kernel.h"
#include <sys/signalfd.h>

int main(void)
{
    const uint64_t all = ~0ULL;
    const struct timespec no_time = {0, 0};
    MUST(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all) == 0);
    int fd = (int)syscall(SYS_signalfd4, -1, &all, sizeof all, SFD_NONBLOCK);
    MUST(fd >= 0);
    for (int round = 0; round < 12; round++) {
        struct signalfd_siginfo info[2];
        burn(11 * MS);
        long signo = syscall(SYS_rt_sigtimedwait, &all, NULL, &no_time, sizeof all);
        CHECK(signo < 0 && errno == EAGAIN, "awaited foreign signal %ld", signo);
        burn(11 * MS);
        MUST(kill(getpid(), SIGUSR1) == 0);
        CHECK(read(fd, info, sizeof info) == sizeof *info && info->ssi_signo == SIGUSR1,
              "read a foreign signal");
    }
    puts("saw only its own signals");
}
