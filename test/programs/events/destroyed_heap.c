// Ends a mimalloc heap without freeing its blocks.
#include <stddef.h>

void *mi_heap_new(void), *mi_heap_malloc(void *, size_t), mi_heap_destroy(void *);

int main(void)
{
    void *heap = mi_heap_new();
    int has_failed = !mi_heap_malloc(heap, 12345);
    mi_heap_destroy(heap);
    return has_failed;
}
