// usage: filtered ACTION NUMBERS [COMMAND...]
// Installs a filter that kills for, traps or refuses the calls with these numbers, or that allows
// only them. Then it runs the command, or else does what makes the agent work: it burns, allocates,
// contends, and starts a thread and a fork.
#include "burn.h"
#include "kernel.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noinline)) static void *after(void *unused)
{
    pthread_mutex_lock(&lock);
    void *volatile block = malloc(50000);
    spin_without_calls();
    free(block);
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(int argc, char **argv)
{
    int calls[200], count = 0;
    bool starts_nothing = false;
    for (char *number = strtok(argv[2], ","); number; number = strtok(NULL, ","))
        calls[count++] = atoi(number);
    for (int i = 0; i < count; i++)
        starts_nothing |= calls[i] == SYS_clone || calls[i] == SYS_clone3;
    free(malloc(1));
    burn(15 * MS);
    if (strcmp(argv[1], "allow") == 0)
        allow_only(calls, count, 0);
    else
        install_filter(calls, count,
                       argv[1][0] == 'k'   ? SECCOMP_RET_KILL_PROCESS
                       : argv[1][0] == 't' ? SECCOMP_RET_TRAP
                                           : SECCOMP_RET_ERRNO | EACCES,
                       SECCOMP_RET_ALLOW, 0);
    if (argc > 3)
        return execv(argv[3], argv + 3);
    after(NULL);
    if (!starts_nothing || argv[1][0] == 'a') {
        pthread_t thread = start_thread(after, NULL);
        after(NULL);
        join_thread(thread);
        run_in_child(after);
    }
    return 5;
}
