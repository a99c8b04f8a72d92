// An allocator that takes its memory from the kernel and never reuses any. Its functions call each
// other.
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

#define NAMED(name) PASTE(PREFIX, name)
#define PASTE(a, b) JOIN(a, b)
#define JOIN(a, b) a##b

void *NAMED(malloc)(size_t size)
{
    size_t *block =
        mmap(NULL, size + 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *block = size;
    return block + 2;
}

void NAMED(free)(void *address)
{
    (void)address;
}

void *NAMED(calloc)(size_t count, size_t size)
{
    return NAMED(malloc)(count * size);
}

void *NAMED(realloc)(void *address, size_t size)
{
    void *moved = NAMED(malloc)(size);
    size_t old = address ? ((size_t *)address)[-2] : 0;
    return address ? memcpy(moved, address, old < size ? old : size) : moved;
}
