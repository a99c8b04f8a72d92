// Runs a coroutine and a signal handler on stacks that are local arrays, and so lie inside the
// thread's own. Allocating and locking there takes little of them.
#include "burn.h"
#include "host.h"

#include <ucontext.h>

enum {
    PAINT = 0xa5,
    STACK_SIZE = 64 * 1024,
    MOST_USED = 1280,
};

static void *volatile sink;
static char *volatile depth_at_entry;
static pthread_mutex_t locks[3];

static void work(void)
{
    static int calls;
    depth_at_entry = __builtin_frame_address(0);
    free(sink = malloc(8 << 20));
    pthread_mutex_init(&locks[calls++], NULL);
}

static void handle(int signal)
{
    (void)signal;
    work();
}

static void check_use(const char *what, const char *stack)
{
    const char *lowest = stack;
    while (*(const volatile unsigned char *)lowest == PAINT)
        lowest++;
    CHECK(depth_at_entry - lowest <= MOST_USED, "%s used %td bytes", what, depth_at_entry - lowest);
}

static void in_handler(void)
{
    char stack[STACK_SIZE];
    memset(stack, PAINT, sizeof stack);
    MUST(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    MUST(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK},
                   NULL) == 0);
    raise(SIGUSR1);
    MUST(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    check_use("the handler", stack);
}

static void in_coroutine(void)
{
    static ucontext_t caller, coroutine;
    char stack[STACK_SIZE];
    memset(stack, PAINT, sizeof stack);
    MUST(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, work, 0);
    MUST(swapcontext(&caller, &coroutine) == 0);
    check_use("the coroutine", stack);
}

int main(void)
{
    // The loader binds these functions on the large stack.
    work();
    in_handler();
    in_coroutine();
    burn(250 * MS);
    return 0;
}
