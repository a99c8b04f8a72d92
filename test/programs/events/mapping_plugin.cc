// A library that maps memory for itself. With OWN_NEW, it has a new that only calls malloc.
#include <cstdlib>
#include <sys/mman.h>

#ifdef OWN_NEW
void *operator new(size_t size)
{
    return malloc(size);
}

void operator delete(void *address) noexcept
{
    free(address);
}

void operator delete(void *address, size_t) noexcept
{
    free(address);
}
#endif

extern "C" bool plugin_maps()
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    return mmap(nullptr, 8 << 20, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED;
}
