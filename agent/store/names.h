// Tag, mark and class names, each kept once and for good. Signal-safe and lock-free.
//
// Ordering: a text is written before its pointer is released, and that before its id is, in a slot
// or a hint. Readers acquire each.
#ifndef STORE_NAMES_H
#define STORE_NAMES_H

#include <stdint.h>

enum {
    NAMES_MAX_COUNT = 8192,
    NAMES_MAX_LENGTH = 255, // longer names are cut
};

// The name's id; 0 for NULL or an empty name. Once the table is full, new names share one id.
uint32_t names_intern(const char *name);
// NULL for 0, and for an id that is not, or not yet, a name's.
const char *names_text(uint32_t id);
// No id is larger.
uint32_t names_last_id(void);

#endif
