#include "launch/child.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_OF_SIGNALS = 128
};

// What the command would have inherited.
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

static _Noreturn void become_command(char *const *argv, const struct inheritance *inheritance,
                                     int report_fd)
{
    sigaction(SIGCHLD, &inheritance->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    execvp(argv[0], argv);
    int cause = errno;
    file_write_all(report_fd, &cause, sizeof cause);
    _exit(EXIT_FAILURE);
}

static struct child start(char *const *argv, const struct inheritance *inheritance)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return (struct child){.pid = -1, .start_errno = errno};
    struct child child = {.start_realtime_ns = realtime_now_ns(),
                          .start_monotonic_ns = monotonic_now_ns()};
    child.pid = fork();
    if (child.pid == 0)
        become_command(argv, inheritance, report[1]);
    if (child.pid < 0)
        child.start_errno = errno;
    close(report[1]);
    int cause;
    if (read(report[0], &cause, sizeof cause) == sizeof cause)
        child.start_errno = cause;
    close(report[0]);
    return child;
}

// The terminal signals the whole group, except for a hang-up, which only the session's leader gets.
static bool has_missed_child(const siginfo_t *info, pid_t child)
{
    if (info->si_code == SI_KERNEL)
        return info->si_signo == SIGHUP && getsid(0) == getpid();
    return info->si_pid != child;
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static void await(struct child *child, const sigset_t *awaited, struct reminder reminder)
{
    static const struct timespec second = {.tv_sec = 1};
    struct rusage usage = {0};
    while (wait4(child->pid, &child->wait_status, WNOHANG, &usage) == 0) {
        siginfo_t info;
        int number = sigtimedwait(awaited, &info, reminder.call ? &second : NULL);
        if (number < 0 && errno == EAGAIN && reminder.call) {
            reminder.call(child, reminder.context);
            reminder.call = NULL;
        }
        if (number > 0 && number != SIGCHLD && has_missed_child(&info, child->pid))
            kill(child->pid, number);
    }
    uint64_t now = monotonic_now_ns();
    child->account = (struct command_record){.timestamp = now,
                                             .elapsed_ns = now - child->start_monotonic_ns,
                                             .user_ns = timeval_ns(usage.ru_utime),
                                             .system_ns = timeval_ns(usage.ru_stime),
                                             .wait_status = (unsigned)child->wait_status};
    // Signals that came as it ended were meant for it.
    while (sigtimedwait(awaited, NULL, &(struct timespec){0}) > 0)
        continue;
}

struct child child_run(char *const *argv, struct reminder reminder)
{
    static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&awaited, signals[i]);
    struct inheritance inheritance;
    sigprocmask(SIG_BLOCK, &awaited, &inheritance.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance.on_child);

    struct child child = start(argv, &inheritance);
    if (child.pid > 0)
        await(&child, &awaited, reminder);
    sigprocmask(SIG_SETMASK, &inheritance.mask, NULL);
    return child;
}

int child_pass_on(const struct child *child)
{
    if (!WIFSIGNALED(child->wait_status))
        return WEXITSTATUS(child->wait_status);
    int number = WTERMSIG(child->wait_status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); // a core of this process would replace the command's
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return STATUS_OF_SIGNALS + number; // a container's first process survives its own signals
}
