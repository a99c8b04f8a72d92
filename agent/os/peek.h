// Reads memory that may not be there: a wild pointer gives false, never a fault. Signal-safe.
#ifndef OS_PEEK_H
#define OS_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PEEK_WINDOW_SIZE = 256
};

// Remembers the bytes around the last read, since each fresh one is a system call.
struct peek_window {
    uintptr_t start; // 0 while empty
    uint8_t bytes[PEEK_WINDOW_SIZE];
};

bool peek(uintptr_t address, void *ret, size_t size);
// Several times faster, for memory that no other thread is about to unmap.
bool peek_lasting(uintptr_t address, void *ret, size_t size);
// Unlike the rest, this needs no thread pointer.
bool is_readable_word(uintptr_t word);
// For at most a window's size.
bool peek_near(struct peek_window *window, uintptr_t address, void *ret, size_t size);
bool peek_word(struct peek_window *window, uintptr_t address, uintptr_t *ret);
// False if the text is unreadable or does not fit.
bool peek_text(uintptr_t address, char *ret, size_t size);

// For memory that is known to be readable, and that a sanitizer may have marked as padding.
__attribute__((no_sanitize("address", "alignment"))) static inline uintptr_t
load_word(uintptr_t address)
{
    typedef uintptr_t __attribute__((may_alias, aligned(1))) any_word;
    return *(const any_word *)address;
}

#endif
