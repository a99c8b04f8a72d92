// Two threads set errno and then compute without touching it.
// It must still hold the same value afterwards.
#include "burn.h"
#include "host.h"

static void *work(void *index)
{
    volatile int *error = &errno;
    for (int i = 0; i < 350; i++) {
        const int expected = 1000 * ((intptr_t)index + 1) + i;
        *error = expected;
        burn(1 * MS);
        const int found = *error;
        CHECK(found == expected, "errno changed from %d to %d", expected, found);
    }
    return NULL;
}

int main(void)
{
    run_threads(2, work);
    puts("errno preserved");
}
