// Reads CPython's strings, and the attributes of its instances. Signal-safe.
#ifndef INTERPRETERS_PYTHON_OBJECTS_H
#define INTERPRETERS_PYTHON_OBJECTS_H

#include "interpreters/memory.h"
#include "interpreters/python/layouts.h"

// Copies the first `size` bytes of an object. False unless it is of this type, and seems alive.
bool python_read_object(const struct python *python, struct memory *memory, uintptr_t object,
                        uintptr_t type, uint8_t *ret, size_t size);
// Appends a string as UTF-8, cut between characters where it does not fit. What Python could not
// decode in a file's name becomes the same bytes again.
bool python_read_string(const struct python *python, struct memory *memory, uintptr_t string,
                        struct writer *w);
// The value that the instance itself has under this name, or 0.
uintptr_t python_read_attribute(const struct python *python, struct memory *memory,
                                uintptr_t instance, const char *name);

// From 3.14, the low bits of a reference in a frame say how it is counted.
static inline uintptr_t python_untagged(uintptr_t reference)
{
    return reference & ~(uintptr_t)3;
}

#endif
