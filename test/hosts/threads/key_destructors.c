// Works only in the destructors of thread-specific data, in every round that libc gives them,
// after the thread's function has returned.
#include "burn.h"
#include "host.h"

static pthread_key_t key;
static int rounds;

static void destroy(void *value)
{
    burn(65 * MS);
    free(value);
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        MUST(pthread_setspecific(key, malloc(1 << 20)) == 0);
}

static void *set_value(void *unused)
{
    MUST(pthread_setspecific(key, malloc(1 << 20)) == 0);
    return NULL;
}

int main(void)
{
    MUST(pthread_key_create(&key, destroy) == 0);
    run_threads(1, set_value);
    printf("%d rounds of destructors\n", rounds);
}
