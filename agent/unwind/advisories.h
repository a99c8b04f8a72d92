// Hides from libunwind the operations of an unwind table that change no rule, such as those that
// say when a return address is signed. Before 1.7 it gives up at them. Signal-safe.
#ifndef UNWIND_ADVISORIES_H
#define UNWIND_ADVISORIES_H

#include "arch/rule.h"
#include "unwind/module.h"

// One function's operations.
struct advisories {
    struct range operations;
    uintptr_t next; // the start of one of them, up to which they have been read
    read_word_fn *read;
    void *reader;
};

// Returns the word, which was read at `address`, with those operations turned into nops.
uintptr_t advisories_hide(struct advisories *advisories, uintptr_t address, uintptr_t word);

#endif
