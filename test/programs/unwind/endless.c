// Computes under a function that has a large frame, never returns, and is called through a pointer:
// on the thread's stack, or with an argument on a fiber's. Build it without unwind tables.
#include "host.h"

#include <time.h>
#include <ucontext.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

FRAME static void handle(char *buffer)
{
    for (volatile int turn = 0; turn < 1000000; turn++)
        continue;
    if (clock() > CLOCKS_PER_SEC / 5)
        exit(*buffer);
}

FRAME static void serve(void)
{
    char buffer[4096];
    for (buffer[0] = 0;;)
        handle(buffer);
}

// Leaves return addresses where serve() will have its buffer.
FRAME static void litter(int depth)
{
    if (depth)
        litter(depth - 1);
}

FRAME static void start(void)
{
    void (*volatile pointer)(void) = serve;
    litter(300);
    pointer();
}

int main(int argc, char **argv)
{
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = map_stack(1 << 16), .ss_size = 1 << 16};
    makecontext(&fiber, start, 0);
    if (argc > 1)
        setcontext(&fiber);
    start();
}
