// Finds the few words that set each of some long names apart from the others.
#ifndef PROFILE_DIFFERENCES_H
#define PROFILE_DIFFERENCES_H

#include "base/arena.h"
#include "base/text.h"

struct differing_name {
    const char *text;
    size_t number;          // the caller's
    const char *difference; // "Order" or "vector, const&"; "" if all names are the same
};

// Sorts the names. Equal ones get equal differences, and those of others nearly always differ.
void differences_find(struct differing_name *names, size_t count, struct arena *arena);

#endif
