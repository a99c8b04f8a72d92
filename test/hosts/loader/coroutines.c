// Switches between makecontext coroutines that compute on their own 32 KiB
// stacks. They must run in turn and keep their local state.
#include "burn.h"
#include "host.h"
#include <ucontext.h>

enum {
    COROUTINES = 8,
    TURNS = 45,
    YIELDS = 100,
    STACK_SIZE = 32 * 1024
};
static ucontext_t scheduler, contexts[COROUTINES];
static int switches, finished;

static void coroutine(int id)
{
    for (volatile int step = 0; step < TURNS * YIELDS; step++) {
        CHECK(switches++ == step * COROUTINES + id, "ran out of turn");
        if (step % YIELDS == 0)
            burn(1 * MS);
        MUST(swapcontext(&contexts[id], &scheduler) == 0);
    }
    finished++;
}

static void create(int id)
{
    MUST(getcontext(&contexts[id]) == 0);
    contexts[id].uc_stack.ss_sp = map_stack(STACK_SIZE);
    contexts[id].uc_stack.ss_size = STACK_SIZE;
    contexts[id].uc_link = &scheduler;
    makecontext(&contexts[id], (void (*)(void))coroutine, 1, id);
}

static void resume(int id)
{
    MUST(swapcontext(&scheduler, &contexts[id]) == 0);
}

int main(void)
{
    for (int id = 0; id < COROUTINES; id++)
        create(id);
    while (finished < COROUTINES)
        for (int id = 0; id < COROUTINES; id++)
            resume(id);
    printf("%d switches in order\n", switches);
}
