// Usage: launcher PROGRAM WAY... Starts PROGRAM in each way, and prints "WAY PID STATUS" for each.
// A way is one of launchers.h, or FORK+EXEC, or a step that prepares for the next.
#include "processes/launchers.h"

static void *sleep_forever(void *unused)
{
    for (;;)
        pause();
}

static bool prepare(const char *step, const struct target *target)
{
    if (strncmp(step, "unset:", 6) == 0)
        MUST(unsetenv(step + 6) == 0);
    else if (strncmp(step, "set:", 4) == 0)
        MUST(putenv((char *)step + 4) == 0);
    else if (strncmp(step, "chdir:", 6) == 0)
        MUST(chdir(step + 6) == 0);
    else if (strncmp(step, "chroot:", 7) == 0)
        MUST(chroot(step + 7) == 0 && chdir("/") == 0);
    else if (strcmp(step, "clearenv") == 0)
        MUST(clearenv() == 0);
    else if (strcmp(step, "thread") == 0)
        start_thread(sleep_forever, NULL);
    else if (strcmp(step, "busy") == 0) // so that the exec fails with ETXTBSY
        MUST(open(target->path, O_WRONLY) >= 0);
    else if (strcmp(step, "kill") == 0)
        MUST(raise(SIGKILL) == 0);
    else
        return false;
    return true;
}

static void launch(const char *way, struct target *target)
{
    char fork_way[32] = "";
    const char *plus = strchr(way, '+');
    int status = 126 << 8;
    pid_t child = 0;
    target->way = plus ? plus + 1 : way;
    if (plus) {
        snprintf(fork_way, sizeof fork_way, "%.*s", (int)(plus - way), way);
        child = fork_target(fork_way, target);
    } else if (strstr(way, "spawn")) {
        child = spawn_target(target);
    } else if (strstr(way, "exec")) {
        exec_target(target);
    } else {
        status = run_in_shell(target);
    }
    MUST(child <= 0 || waitpid(child, &status, 0) == child);
    dprintf(STDOUT_FILENO, "%s %d %d\n", way, child, WIFEXITED(status) ? WEXITSTATUS(status) : -1);
}

int main(int argc, char **argv)
{
    struct target *target = target_of(argv[1]);
    for (int i = 2; i < argc; i++)
        if (!prepare(argv[i], target))
            launch(argv[i], target);
    free(target);
}
