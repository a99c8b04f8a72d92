// Finds a module's files, and accepts only those that provably belong to it.
// docs/reference/symbols.md lists the places. Results are the caller's to close.
#ifndef SYMBOLS_LOCATE_H
#define SYMBOLS_LOCATE_H

#include "symbols/identity.h"
#include "symbols/warnings.h"

struct search {
    const struct symbols_options *options;
    const struct binary_identity *identity;
    struct warnings *warnings;
    bool is_partly_packed; // so not all of its names depend on its files
};

struct elf_file *locate_binary(const struct search *search, struct absence *absence);
// A separate file with the module's DWARF, or failing that its symbols. `binary` may be NULL.
struct elf_file *locate_debug_file(const struct search *search, const struct elf_file *binary);
// The file that dwz moved the shared parts of `debug` to, which `debug` calls `name`.
struct elf_file *locate_shared_debug_file(const struct search *search, const struct elf_file *debug,
                                          const char *name, struct bytes build_id);

#endif
