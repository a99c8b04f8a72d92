// What kept a module from being symbolized in full. A zeroed list is empty.
#ifndef SYMBOLS_WARNINGS_H
#define SYMBOLS_WARNINGS_H

#include "base/array.h"

struct warnings {
    char **items;
    size_t count, capacity;
};

// A repeated text is dropped.
void warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2);
void warnings_add_all(struct warnings *warnings, const struct warnings *more);
void warnings_drop_first(struct warnings *warnings, size_t count);
void warnings_free(struct warnings *warnings);

#endif
