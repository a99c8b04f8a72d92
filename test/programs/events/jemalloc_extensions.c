// Mixes jemalloc's own interface with the standard one. Only 300 bytes stay live.
#include "scenario.h"

void *mallocx(size_t size, int flags);
void *rallocx(void *address, size_t size, int flags);
void dallocx(void *address, int flags);
void sdallocx(void *address, size_t size, int flags);

static void *volatile sink;

KEEP static void extended(void)
{
    sdallocx(sink = malloc(1000), 1000, 0);
    dallocx(sink = mallocx(2000, 0), 0);
    sink = rallocx(mallocx(4000, 0), 300, 0);
}

int main(void)
{
    extended();
    return 0;
}
