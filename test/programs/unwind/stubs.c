// Spends much of its time in a PLT stub, under a function that never returns and is called through
// a pointer, so that only its table can tell its frame.
#include <stdlib.h>
#include <time.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

FRAME static void call_out(void)
{
    for (long turn = 0; turn < 300; turn++)
        __asm__ volatile("" : : "r"(labs(turn)));
}

FRAME static _Noreturn void stay(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (int turn = 0; turn < 1000; turn++)
            call_out();
    exit(0);
}

FRAME int main(void)
{
    void (*volatile pointer)(void) = stay;
    pointer();
    return 1;
}
