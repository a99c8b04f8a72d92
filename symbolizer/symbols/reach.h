// Finds the code that belongs to a symbol without a size, by following its instructions.
#ifndef SYMBOLS_REACH_H
#define SYMBOLS_REACH_H

#include "symbols/machine.h"
#include "symbols/ranges.h"

struct reach {
    struct ranges code;       // the caller's to free
    uint64_t last_table_jump; // the address of a jump that may lead to more; or 0
};

// The parts of `code` that control can get to from its first byte, other than by a call.
struct reach reach_from_entry(struct code code);

#endif
