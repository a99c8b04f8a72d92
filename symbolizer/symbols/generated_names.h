// Understands the names that runtimes give to the code that they generate.
#ifndef SYMBOLS_GENERATED_NAMES_H
#define SYMBOLS_GENERATED_NAMES_H

#include "symbols/function.h"

// All the versions that a runtime has compiled of one function get the same identity. A name of an
// unknown form stays as it is.
struct function_info *function_of_generated(struct arena *arena, const char *name);

#endif
