// Turns on Syscall User Dispatch, as Wine and emulators do. Its handler must see the program's own
// call and no other. It burns in a thread, in a fork and once the mode is off again.
#include "burn.h"
#include "kernel.h"

enum {
    SET_DISPATCH = 59,
    ALLOW = 0,
    BLOCK = 1
};

static volatile char selector;
static volatile int dispatched;

static void on_call(int signo, siginfo_t *info, void *context)
{
    selector = ALLOW;
    dispatched += info->si_syscall == SYS_getppid ? 1 : 100;
}

static void *work(void *unused)
{
    burn(45 * MS);
    return NULL;
}

int main(void)
{
    set_info_handler(SIGSYS, on_call, SA_ONSTACK);
    void *volatile kept = malloc(60000);
    bool is_on = prctl(SET_DISPATCH, 1, 0, 0, &selector) == 0;
    selector = BLOCK;
    spin_without_calls();
    free(kept);
    syscall(SYS_getppid);
    CHECK(dispatched == is_on, "the handler counted %d", dispatched);
    run_threads(1, work);
    run_in_child(work);
    MUST(!is_on || prctl(SET_DISPATCH, 0, 0, 0, 0) == 0);
    work(NULL);
    puts("only the program's call was dispatched");
}
