#include "attach/injector.h"

#include "attach/injection.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RESULT_FD = 3
};

// It must not keep another process's pipes open, nor a reader of `sampler`'s output waiting.
static void keep_only(int fd)
{
    int null = open("/dev/null", O_RDWR);
    for (int standard = 0; standard < RESULT_FD; standard++)
        if (standard != fd)
            dup2(null, standard);
    dup2(fd, RESULT_FD);
    syscall(SYS_close_range, RESULT_FD + 1, ~0U, 0);
}

// A thread of the host's stands still for as long as this one waits for a CPU.
static _Noreturn void run(const struct injection_order *order, int fd)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    setsid();
    keep_only(fd);
    prctl(PR_SET_NAME, "sampler-loader");
    prctl(PR_SET_TIMERSLACK, 1);
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    struct injection injection = injection_make(order, RESULT_FD);
    file_write_all(RESULT_FD, &injection, sizeof injection);
    _exit(0);
}

bool injector_start(struct injector *ret, const struct injection_order *order)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t pid = fork();
    if (pid == 0)
        run(order, ends[1]);
    int cause = errno;
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    *ret = (struct injector){pid, pid < 0 ? -1 : ends[0]};
    errno = cause;
    return pid > 0;
}

struct injection injector_finish(struct injector *injector)
{
    struct injection injection;
    ssize_t size;
    while ((size = read(injector->fd, &injection, sizeof injection)) < 0 && errno == EINTR)
        continue;
    if (size != sizeof injection) {
        injection = (struct injection){0};
        error_set(&injection.why, "the process that was loading the agent was killed");
    }
    close(injector->fd);
    while (waitpid(injector->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    *injector = (struct injector){.fd = -1};
    return injection;
}

void injector_hurry(const struct injector *injector)
{
    shutdown(injector->fd, SHUT_WR);
}
