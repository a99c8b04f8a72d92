// Threads with PTHREAD_STACK_MIN stacks compute with only 1 KiB left, less than
// a signal frame. They must not overflow and their stack data must be intact.
#include "burn.h"
#include "host.h"

enum {
    HEADROOM = 1024,
    MIN_USABLE = 8192
};

static void *work(void *arg)
{
    pthread_attr_t attr;
    void *bottom;
    size_t size;
    MUST(pthread_getattr_np(pthread_self(), &attr) == 0);
    MUST(pthread_attr_getstack(&attr, &bottom, &size) == 0);
    pthread_attr_destroy(&attr);
    const size_t usable = (char *)__builtin_frame_address(0) - (char *)bottom;
    if (usable < MIN_USABLE)
        return "too little of the stack is usable";

    volatile char data[usable - HEADROOM];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (char)i;
    burn(350 * MS);
    for (size_t i = 0; i < sizeof data; i++)
        if (data[i] != (char)i) // NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult)
            return "stack data corrupted";
    return NULL;
}

int main(void)
{
    pthread_attr_t attr;
    pthread_t threads[2];
    burn(0); // Resolve symbols now: lazy binding needs more than the headroom.
    MUST(pthread_attr_init(&attr) == 0);
    MUST(pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
    for (int i = 0; i < COUNT(threads); i++)
        MUST(pthread_create(&threads[i], &attr, work, NULL) == 0);
    for (int i = 0; i < COUNT(threads); i++) {
        const char *error = join_thread(threads[i]);
        CHECK(!error, "%s", error);
    }
    puts("small stacks were enough");
}
