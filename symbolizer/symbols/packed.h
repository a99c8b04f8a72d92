// The records that carry a module's facts inside a dump. docs/format.md has their layout.
// Each stands alone, so a damaged chunk costs only its own names.
#ifndef SYMBOLS_PACKED_H
#define SYMBOLS_PACKED_H

#include "base/buffer.h"
#include "symbols/module.h"

enum {
    RECORD_PACKED_FACTS = RECORD_FIRST_PACKED
};

enum packed_entry {
    ENTRY_TEXT = 1,
    ENTRY_FUNCTION,
    ENTRY_WARNING,
    ENTRY_CODE,
    ENTRY_VARIABLE,
    ENTRY_REGION,
    ENTRY_CALL,
};

enum packed_function_flag {
    FUNCTION_IS_NAMED = 1 << 0,
    FUNCTION_IS_CALL_HELPER = 1 << 1,
    FUNCTION_IS_AMBIGUOUS = 1 << 2,
    FUNCTION_IS_SCRIPTED = 1 << 3,
};

// Appends sealed chunks with the facts that the module took from its files and the dump lacks.
// Returns how many those are.
size_t packed_write_module(struct symbols *symbols, const struct module *module,
                           struct buffer *chunks);

#endif
