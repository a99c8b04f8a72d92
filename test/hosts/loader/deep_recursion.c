// Computes at the bottom of a 10,000-deep recursion.
// Every frame must still hold its value on the way back up.
#include "burn.h"
#include "host.h"

enum {
    DEPTH = 10000
};

__attribute__((noinline)) static long descend(int depth)
{
    volatile int local = depth;
    if (depth == 0) {
        burn(350 * MS);
        return 0;
    }
    long sum = descend(depth - 1);
    CHECK(local == depth, "frame %d corrupted", depth);
    return sum + local;
}

int main(void)
{
    long sum = descend(DEPTH);
    CHECK(sum == (long)DEPTH * (DEPTH + 1) / 2, "wrong sum %ld", sum);
    printf("sum over %d frames is %ld\n", DEPTH, sum);
}
