// Execs a program of another libc from a handler with 2 KiB of stack to spare, with an environment
// whose list alone is larger than that, and with no descriptor free.
#include "burn.h"
#include "host.h"

#include <sys/auxv.h>

enum {
    VARIABLES = 3000
};

static char *arguments[] = {"child", "argument", NULL};
static char *program, *environment[VARIABLES + 1];

static void exec_program(int signo)
{
    execve(program, arguments, environment);
    _exit(1);
}

static void use_up_descriptors(void)
{
    set_limit(RLIMIT_NOFILE, 16);
    while (open("/", O_PATH | O_CLOEXEC) >= 0)
        continue;
}

static void exec_in_handler(void)
{
    install_altstack((getauxval(AT_MINSIGSTKSZ) + 2048 + 15) / 16 * 16);
    set_handler(SIGUSR1, exec_program, SA_ONSTACK);
    MUST(raise(SIGUSR1) == 0);
}

static void exec_in_vfork_child(void)
{
    pid_t child = vfork();
    if (child == 0)
        exec_program(0);
    expect_exit(child, 7);
    _exit(7);
}

int main(void)
{
    program = sibling_path("support/musl_child");
    int count = 0;
    for (char **entry = environ; *entry && count < VARIABLES; entry++)
        environment[count++] = *entry;
    for (; count < VARIABLES; count++)
        MUST(asprintf(&environment[count], "VARIABLE_%d=1", count) > 0);
    // Lazy binding would need more stack than the handler has.
    MUST(execve("/nonexistent", arguments, environment) == -1);

    for (int round = 0; round < 4; round++) {
        pid_t child = must_fork();
        if (child == 0 && round & 1)
            use_up_descriptors();
        if (child == 0)
            (round & 2 ? exec_in_handler : exec_in_vfork_child)();
        expect_exit(child, 7);
    }
    burn(200 * MS);
    puts("all ran");
}
