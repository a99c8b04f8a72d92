// Ends threads with the exit system call, so that no destructor runs, and unmaps each one's stack
// and thread-local storage at once. Later threads and the process's exit must be unaffected.
#include "burn.h"
#include "host.h"
#include "kernel.h"

enum {
    STACK_SIZE = 128 * 1024
};

static void *work(void *unused)
{
    burn(10 * MS);
    inline_syscall(SYS_exit, 0, 0, 0, 0);
    return NULL;
}

int main(void)
{
    for (int round = 0; round < 10; round++) {
        char *stack = map_stack(STACK_SIZE);
        join_thread(start_thread_on(stack, STACK_SIZE, work));
        MUST(mprotect(stack, STACK_SIZE, PROT_NONE) == 0);
    }
    burn(200 * MS);
    puts("every thread was joined");
}
