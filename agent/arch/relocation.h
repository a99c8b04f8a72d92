// What a CPU's ELF supplement says about loading a shared library. Signal-safe.
#ifndef ARCH_RELOCATION_H
#define ARCH_RELOCATION_H

#include <stdbool.h>
#include <stdint.h>

// The word that a relocation stores.
enum relocation_kind {
    RELOCATION_UNKNOWN,
    RELOCATION_NOTHING,
    RELOCATION_BASE_PLUS_ADDEND,
    RELOCATION_SYMBOL,
    RELOCATION_SYMBOL_PLUS_ADDEND,
    RELOCATION_THREAD_LOCAL,
};

enum relocation_kind arch_relocation_kind(uint64_t type);
// A dynamic tag of this CPU that asks nothing of a loader.
bool arch_tag_is_advisory(int64_t tag);

#endif
