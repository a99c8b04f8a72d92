// Runs the assembly of shapes.S: `all` of its shapes in turn, through pointers and directly, or the
// one that `never-returns`, or the `opaque` one.
#include "cpu.h"
#include FOR_CPU(code.h)

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

typedef void shape_fn(long turns);
extern shape_fn *const shapes[];
shape_fn compiled_leaf, opaque, saves_registers, jumps_through_table;
void never_returns(long turns, void (*leave)(void));

FRAME void compiled_leaf(long turns)
{
    while (turns--)
        __asm__ volatile("" ::: SAVED_REGISTER);
}

// gcc realigns this frame in a way of its own, and describes its epilogue wrongly.
FRAME static void call_shapes(long turns)
{
    _Alignas(64) volatile char aligned[8];
    volatile char sized[turns % 8 + 1];
    aligned[0] = sized[0] = 1;
    for (shape_fn *const *shape = shapes; *shape; shape++)
        (*shape)(turns);
    saves_registers(turns);
    jumps_through_table(turns);
}

FRAME static void with_frame_pointer(long turns)
{
    *(volatile char *)__builtin_alloca((size_t)turns % 8 + 1) = 1;
    call_shapes(turns);
}

static void leave(void)
{
    exit(0);
}

FRAME int main(int argc, char **argv)
{
    long turns = strtol(argv[2], NULL, 0);
    if (strcmp(argv[1], "never-returns") == 0)
        never_returns(turns, leave);
    shape_fn *work = strcmp(argv[1], "opaque") == 0 ? opaque : with_frame_pointer;
    while (clock() < strtol(argv[argc - 1], NULL, 0) * 1000)
        for (long done = 0; done < 1000000; done += turns)
            work(turns);
    return 0;
}
