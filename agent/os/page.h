// The size of a page, which only the kernel knows. Signal-safe.
//
// Wrappers can run before the agent has started and asked. Code that they reach then goes by the
// smallest page that the CPU can have: whatever the real size, such a piece is readable as a whole
// or not at all, and the one at address 0 never is.
#ifndef OS_PAGE_H
#define OS_PAGE_H

#include "arch/arch.h"

// For a zeroed variable of a kilobyte or more. Kept apart from those, the small ones share two
// pages, and each page that is touched costs a process a fault.
#define BULKY __attribute__((section(".bss.bulky")))

// For mapping and protecting, once the agent has started.
extern size_t page_size;

// At start-up, with AT_PAGESZ.
void page_init(size_t size);

static inline uintptr_t page_floor(uintptr_t address)
{
    return address & -page_size;
}

static inline uintptr_t page_ceiling(uintptr_t address)
{
    return page_floor(address + page_size - 1);
}

static inline uintptr_t min_page_floor(uintptr_t address)
{
    return address & -(uintptr_t)ARCH_MIN_PAGE_SIZE;
}

static inline uintptr_t min_page_ceiling(uintptr_t address)
{
    return min_page_floor(address + ARCH_MIN_PAGE_SIZE - 1);
}

#endif
