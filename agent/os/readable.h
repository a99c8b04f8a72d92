// Checks the arguments of a call that the kernel would answer with EFAULT, so that a wrapper can
// read them. One system call for each page. Signal-safe.
#ifndef OS_READABLE_H
#define OS_READABLE_H

#include <stdbool.h>
#include <stdint.h>

// Starts as zeros.
struct readable_pages {
    uintptr_t ends[16];
};

bool is_readable_text(struct readable_pages *known, const char *text);
// A list such as an environment, and all its texts. NULL is the empty list.
bool is_readable_list(struct readable_pages *known, char *const *list);

#endif
