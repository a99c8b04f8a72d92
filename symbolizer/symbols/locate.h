// Finds a module's files, and accepts only those that provably belong to it.
// docs/symbols.md lists the places. Results are the caller's to close.
#ifndef SYMBOLS_LOCATE_H
#define SYMBOLS_LOCATE_H

#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/symbols.h"
#include "symbols/warnings.h"

// What the dump knows of a binary.
struct binary_identity {
    struct text_list paths; // every path that it was loaded from; at least one
    struct bytes build_id;
    uint64_t file_size, file_mtime_ns; // what counts if there is no build id
    bool is_vdso;
};

struct search {
    const struct symbols_options *options;
    const struct binary_identity *identity;
    struct warnings *warnings;
};

// Why the binary was not found: stale, missing or unreadable, and the warning for it.
struct absence {
    enum module_status status;
    struct error reason;
};

struct elf_file *locate_binary(const struct search *search, struct absence *absence);
// A separate file with the module's DWARF, or failing that its symbols. `binary` may be NULL.
struct elf_file *locate_debug_file(const struct search *search, const struct elf_file *binary);
// The file that dwz moved the shared parts of `debug` to, which `debug` calls `name`.
struct elf_file *locate_shared_debug_file(const struct search *search, const struct elf_file *debug,
                                          const char *name, struct bytes build_id);

#endif
