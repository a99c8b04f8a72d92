// Tells whether a file is the binary that was profiled and, if it is not, what is known about why.
#ifndef SYMBOLS_IDENTITY_H
#define SYMBOLS_IDENTITY_H

#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/symbols.h"

// What the dump knows of a binary.
struct binary_identity {
    struct text_list paths; // every path that it was loaded from; at least one
    struct bytes build_id;
    uint64_t file_size, file_mtime_ns; // what counts if there is no build id
    bool is_vdso;
};

// Why the binary was not found: stale, missing or unreadable, and the parts of the warning for it.
struct absence {
    enum module_status status;
    struct error cause;
    const char *remedy;
};

// The file at `path` if it is that binary. Otherwise NULL, and `absence` is filled.
struct elf_file *identity_open(const struct binary_identity *identity, const char *path,
                               struct absence *absence);
// The same for this process's vDSO.
struct elf_file *identity_open_vdso(const struct binary_identity *identity,
                                    struct absence *absence);

#endif
