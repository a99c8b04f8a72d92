// Works only in a thread that a library starts in the child's atfork handler.
#include "host.h"

void join_worker(void);

int main(void)
{
    pid_t child = must_fork();
    if (child == 0) {
        join_worker();
        exit(0);
    }
    expect_exit(child, 0);
    puts("the child's worker finished");
}
