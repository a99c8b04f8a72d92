// Numbers distinct byte strings 0, 1, 2... in the order first seen, and keeps one copy of each.
// A key may be text, or a struct without padding. A zeroed interner is empty.
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include "base/arena.h"
#include "base/array.h"

#include <stdint.h>

#define INTERN_ABSENT UINT32_MAX

struct interned {
    const char *data; // aligned to 8 bytes and followed by a NUL; never moves
    uint32_t size, hash;
};

struct interner {
    ARRAY(struct interned) keys; // by number
    uint32_t *slots;             // a number plus one, or 0
    size_t slot_count;
    struct arena arena;
};

// A new key gets the number that keys.count had before the call.
uint32_t intern(struct interner *interner, const void *data, size_t size);
uint32_t intern_text(struct interner *interner, const char *text);
// The interner's own copy: equal texts give equal pointers.
const char *intern_copy(struct interner *interner, const char *text) NEVER_NULL;
// INTERN_ABSENT for a key that was never added.
uint32_t interner_find(const struct interner *interner, const void *data, size_t size);
// Leaves it empty and usable.
void interner_free(struct interner *interner);

static inline const char *interner_text(const struct interner *interner, uint32_t number)
{
    return interner->keys.items[number].data;
}

#endif
