// Makes symbol names readable: C++ and both Rust manglings. The caller frees every result.
#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

#include <stdbool.h>
#include <stddef.h>

bool is_mangled(const char *symbol);
// The whole signature; a copy of `symbol` if it is not mangled. A suffix such as @plt is kept.
char *demangle_full(const char *symbol);
// The same without return type, template arguments and parameters.
char *demangle_short(const char *symbol);
// Drops template arguments and parameters from a name that has no return type.
char *shorten_name(const char *name);
// The length of `symbol` without the suffixes that compilers give to the parts and clones of a
// function: .cold, .part.0, .isra.0 and their kin.
size_t symbol_stem_length(const char *symbol);

#endif
