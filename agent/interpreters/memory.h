// Checked reads of an interpreter's objects, for the length of one sample. Signal-safe.
#ifndef INTERPRETERS_MEMORY_H
#define INTERPRETERS_MEMORY_H

#include "os/peek.h"
#include "os/readable.h"

#include <string.h>

// Starts as zeros.
struct memory {
    // Set for objects that the calling thread keeps alive, which no other can unmap. Their pages
    // are only tested, which costs a fraction of having the kernel copy them.
    bool is_held;
    uintptr_t stack_start, stack_end; // a part of the calling thread's, which needs no test
    struct readable_pages pages;
};

static inline bool memory_read(struct memory *memory, uintptr_t address, void *ret, size_t size)
{
    if (!address)
        return false;
    if (address >= memory->stack_start && address < memory->stack_end &&
        size <= memory->stack_end - address)
        return memcpy(ret, (const void *)address, size);
    if (!memory->is_held)
        return peek(address, ret, size);
    return is_readable_range(&memory->pages, address, size) &&
           memcpy(ret, (const void *)address, size);
}

// 0 if it cannot be read.
static inline uintptr_t memory_word(struct memory *memory, uintptr_t address)
{
    uintptr_t word;
    return memory_read(memory, address, &word, sizeof word) ? word : 0;
}

// These two take a field from a copy of an object.
static inline uintptr_t word_at(const uint8_t *copy, size_t offset)
{
    return load_word((uintptr_t)copy + offset);
}

static inline int32_t int_at(const uint8_t *copy, size_t offset)
{
    int32_t number;
    memcpy(&number, copy + offset, sizeof number);
    return number;
}

#endif
