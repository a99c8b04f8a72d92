// Has libseccomp kill for the calls of debuggers, as hardened services do, and only then burns: in
// a thread, in a fork, and in a new program with an environment of its own making.
#include "burn.h"
#include "host.h"
#include <seccomp.h>

static void *work(void *unused)
{
    burn(45 * MS);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        work(NULL);
        puts("burned under the filter");
        return 0;
    }
    char *environment[256] = {0};
    for (int i = 0; environ[i] && i + 1 < COUNT(environment); i++)
        environment[i] = strdup(environ[i]);
    burn(10 * MS);

    const int lethal[] = {SCMP_SYS(perf_event_open), SCMP_SYS(process_vm_readv), SCMP_SYS(ptrace)};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    for (int i = 0; i < COUNT(lethal); i++)
        MUST(seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, lethal[i], 0) == 0);
    MUST(seccomp_rule_add(
             filter, SCMP_ACT_TRAP, SCMP_SYS(mmap), 1,
             SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_WRITE | PROT_EXEC, PROT_WRITE | PROT_EXEC)) == 0);
    MUST(seccomp_load(filter) == 0);
    run_threads(1, work);
    run_in_child(work);
    execve(self_path(), (char *[]){argv[0], "again", NULL}, environment);
    return 1;
}
