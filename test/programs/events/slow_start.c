// Waits in vfork() and in posix_spawn() for children that take their time.
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const struct timespec delay = {0, 300000000};

static bool succeeds(pid_t child)
{
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && !status;
}

__attribute__((noinline)) static pid_t forks(void)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (!child)
        _exit((int)syscall(SYS_nanosleep, &delay, NULL)); // NOLINT(clang-analyzer-unix.Vfork)
    return child;
}

static void *open_gate(void *unused)
{
    nanosleep(&delay, NULL);
    close(open("gate", O_WRONLY | O_CLOEXEC));
    return unused;
}

__attribute__((noinline)) static pid_t spawns(void)
{
    char *arguments[] = {"true", NULL};
    posix_spawn_file_actions_t actions;
    pthread_t opener;
    pid_t child;
    bool failed = mkfifo("gate", 0600) || posix_spawn_file_actions_init(&actions) ||
                  posix_spawn_file_actions_addopen(&actions, 0, "gate", O_RDONLY, 0) ||
                  pthread_create(&opener, NULL, open_gate, NULL) ||
                  posix_spawnp(&child, "true", &actions, NULL, arguments, arguments + 1) ||
                  pthread_join(opener, NULL);
    return failed ? -1 : child;
}

int main(void)
{
    return succeeds(forks()) && succeeds(spawns()) ? 0 : 1;
}
