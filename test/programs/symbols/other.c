// The second unit of known.c's program.
#include "spin.h"

static volatile int calls;

NOINLINE static void twin(void)
{
    SPIN(); // @other-twin
}

NOINLINE void other_file(void)
{
    twin(); // @other_file
    KEEP_FRAME();
}

// Never called. Once discarded, its lines start at address 0 and reach over the live code.
void discarded(void)
{
#define FOUR(x) x x x x
    FOUR(FOUR(FOUR(FOUR(calls++;))))
    FOUR(FOUR(FOUR(FOUR(calls++;))))
    FOUR(FOUR(FOUR(calls++;)))
    FOUR(FOUR(FOUR(calls++;)))
    FOUR(FOUR(FOUR(FOUR(calls++;))))
}
