// Spends its time in a frameless leaf of leaves.S. Build it with frame pointers.
#include "spin.h"

#include <pthread.h>

void frameless(long turns);

struct {
    long before[5];
    pthread_mutex_t lock;
} shared_state;

NOINLINE void skipped_caller(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        frameless(1000000);
}

int main(void)
{
    skipped_caller();
    return 0;
}
