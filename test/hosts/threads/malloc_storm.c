// Four threads allocate, fill and free blocks of mixed sizes.
// No block may be corrupted and nothing may deadlock inside the allocator.
#include "burn.h"
#include "host.h"

enum {
    THREADS = 4,
    ROUNDS = 100,
    STEPS = 10000,
    SLOTS = 256
};

static void *churn(void *index)
{
    unsigned seed = (uintptr_t)index;
    unsigned char *blocks[SLOTS] = {0};
    size_t sizes[SLOTS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS; step++) {
            int slot = rand_r(&seed) % SLOTS;
            unsigned char *old = blocks[slot];
            CHECK(!old || (old[0] == slot && old[sizes[slot] - 1] == slot), "heap block corrupted");
            free(old);
            sizes[slot] = 1 + rand_r(&seed) % (step % 500 ? 4096 : 512 * 1024);
            MUST((blocks[slot] = malloc(sizes[slot])) != NULL);
            blocks[slot][0] = blocks[slot][sizes[slot] - 1] = slot;
        }
        burn(1 * MS);
    }
    for (int slot = 0; slot < SLOTS; slot++)
        free(blocks[slot]);
    return NULL;
}

int main(void)
{
    run_threads(THREADS, churn);
    printf("%d allocations intact\n", THREADS * ROUNDS * STEPS);
}
