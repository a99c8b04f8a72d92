// Checks memory that is then read directly, such as the arguments of a call that the kernel would
// answer with EFAULT. One system call for each page. Signal-safe.
#ifndef OS_READABLE_H
#define OS_READABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Starts as zeros.
struct readable_pages {
    uintptr_t ends[32];
};

bool is_readable_range(struct readable_pages *known, uintptr_t address, size_t size);
bool is_readable_text(struct readable_pages *known, const char *text);
// A list such as an environment, and all its texts. NULL is the empty list.
bool is_readable_list(struct readable_pages *known, char *const *list);

#endif
