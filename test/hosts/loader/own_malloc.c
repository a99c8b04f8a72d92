// Brings its own allocator, which computes while it holds its lock. Nothing may call it again
// from within, and the program break must stay its own.
#include "burn.h"
#include "host.h"

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static long delay;
static char *end;

void *malloc(size_t size)
{
    if (pthread_mutex_lock(&lock) != 0)
        abort();
    size = (size + 15) / 16 * 16;
    size_t *header = sbrk((intptr_t)size + 16);
    if (end && (char *)header != end)
        abort();
    end = (char *)header + size + 16;
    *header = size;
    if (delay)
        burn(delay);
    pthread_mutex_unlock(&lock);
    return header + 2;
}

void free(void *block)
{
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    const size_t old_size = block ? ((size_t *)block)[-2] : 0;
    void *moved = malloc(size);
    return block ? memcpy(moved, block, old_size < size ? old_size : size) : moved;
}

static void *allocate(void *unused)
{
    for (int i = 0; i < 25; i++)
        MUST(strdup("text") != NULL);
    return NULL;
}

int main(void)
{
    delay = 5 * MS;
    run_threads(2, allocate);
    puts("the allocator was never reentered");
}
