// Asks thousands of times for a thread that cannot be made. Each attempt must fail with the usual
// error, and leave nothing behind.
#include "burn.h"
#include "host.h"
#include "kernel.h"

static void *never_runs(void *unused)
{
    abort();
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    MUST(pthread_attr_init(&attributes) == 0);
    MUST(pthread_attr_setstacksize(&attributes, 1ULL << 60) == 0);
    burn(250 * MS);
    const unsigned long long before_kb = status_field("VmSize:", 10);
    for (int i = 0; i < 5000; i++)
        MUST(pthread_create(&thread, &attributes, never_runs, NULL) == EAGAIN);
    CHECK(status_field("VmSize:", 10) < before_kb + 4096, "failed attempts leak memory");
    puts("every attempt failed cleanly");
}
