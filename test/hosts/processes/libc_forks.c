// Works only in children that libc forks itself, in forkpty and daemon. What the one writes to
// its terminal must be all that arrives there.
#include "burn.h"
#include "host.h"
#include <pty.h>
#include <sys/prctl.h>
#include <wordexp.h>

int main(void)
{
    int terminal, status;
    char text[256] = "";
    MUST(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    pid_t child = forkpty(&terminal, NULL, NULL, NULL);
    MUST(child >= 0);
    if (child == 0) {
        burn(125 * MS);
        write_text(STDOUT_FILENO, "hello");
        exit(0);
    }
    expect_exit(child, 0);
    MUST(read(terminal, text, sizeof text - 1) > 0);

    if (must_fork() == 0) {
        MUST(daemon(0, 0) == 0);
        burn(125 * MS);
        exit(0);
    }
    while (wait(&status) > 0)
        check_status(status, 0);

    wordexp_t words;
    MUST(wordexp("$(echo expanded)", &words, 0) == 0);
    printf("%s, %s\n", text, words.we_wordv[0]);
}
