// Divides code that has neither symbols nor unwind ranges, as stripped assembly does, into its
// likely functions. In doubt it makes two of one rather than one of two.
#ifndef SYMBOLS_GAP_FUNCTIONS_H
#define SYMBOLS_GAP_FUNCTIONS_H

#include "symbols/machine.h"
#include "symbols/ranges.h"

// Sorted ranges that cover the code. Release them with array_free().
struct ranges gap_functions(struct code code);

#endif
