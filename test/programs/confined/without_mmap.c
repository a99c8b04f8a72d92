// Forbids itself new mappings, and only then computes below a signal's frame.
#include "burn.h"
#include "kernel.h"

static void work(int signo)
{
    (void)signo;
    burn(100 * MS);
}

int main(void)
{
    set_handler(SIGUSR1, work, 0);
    forbid_syscall(SYS_mmap, EPERM);
    return raise(SIGUSR1);
}
