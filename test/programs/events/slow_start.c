// Waits in vfork() for a child that takes its time.
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) static int starts_child(void)
{
    static const struct timespec pause = {0, 300000000};
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (!child)
        _exit((int)syscall(SYS_nanosleep, &pause, NULL)); // NOLINT(clang-analyzer-unix.Vfork)
    int status;
    return child < 0 || waitpid(child, &status, 0) != child || status;
}

int main(void)
{
    return starts_child() ? 1 : 0;
}
