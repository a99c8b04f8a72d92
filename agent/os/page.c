#include "os/page.h"

size_t page_size = ARCH_MIN_PAGE_SIZE;

void page_init(size_t size)
{
    if (size > ARCH_MIN_PAGE_SIZE)
        page_size = size;
}
