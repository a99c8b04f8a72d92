// Puts a time limit on blocking calls with an alarm whose handler does not restart them, thousands
// of times. The first alarm must end each call, unless it came before the call.
#include "burn.h"
#include "host.h"
#include <sys/socket.h>
#include <sys/time.h>

static int ends[2];
static volatile sig_atomic_t was_restarted;

static void note(int signo, siginfo_t *info, void *context)
{
    was_restarted |= will_restart_call(context);
}

int main(void)
{
    const struct itimerval soon = {{0, 2000}, {0, 200}}, never = {{0, 0}, {0, 0}};
    char byte;
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    set_info_handler(SIGALRM, note, 0);
    for (int round = 0; round < 4000; round++) {
        for (long until = thread_cpu_usec() + 60; thread_cpu_usec() < until;)
            continue;
        MUST(setitimer(ITIMER_REAL, &soon, NULL) == 0);
        ssize_t got = round % 2 ? read(ends[0], &byte, 1) : recv(ends[0], &byte, 1, 0);
        MUST(got < 0 && errno == EINTR && setitimer(ITIMER_REAL, &never, NULL) == 0);
        CHECK(!was_restarted, "call %d went on after its alarm", round);
    }
    burn(200 * MS);
    puts("every alarm ended its call");
}
