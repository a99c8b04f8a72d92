// Corrects the rule for an interrupted address, where the function's table holds only at its calls.
// Clang 14 writes such tables for 64-bit ARM: all rows follow the prologue, and none tells of an
// epilogue or of a path that needs no frame. Signal-safe, in shelter.
#ifndef UNWIND_ANALYSIS_LAGGING_ROWS_H
#define UNWIND_ANALYSIS_LAGGING_ROWS_H

#include "unwind/rule.h"

// `rule` is the table's, which stands unless the code says otherwise.
rule_t lagging_rows_correct(uintptr_t function, uintptr_t pc, rule_t rule);

#endif
