// Finds the sorted index of a module's unwind table. Linkers usually write one. For a module that
// has none, it is built once, in memory that is never released. Signal-safe, in shelter.
//
// Ordering: a built index is complete before its pointer is released.
#ifndef UNWIND_TABLE_INDEX_H
#define UNWIND_TABLE_INDEX_H

#include "unwind/module.h"

// A function's start and its entry in the table, both from the index's base.
struct index_pair {
    int32_t start, entry;
};

struct table_index {
    uintptr_t base;
    uintptr_t pairs; // in the module, which may be unloaded, or in the agent's memory
    size_t count;    // 0 if the module has no table
};

// `is_pinned`: the module cannot be unloaded meanwhile.
struct table_index table_index_of(struct module *module, bool is_pinned);

#endif
