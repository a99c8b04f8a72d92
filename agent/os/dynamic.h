// The symbols and relocations of an ELF object in memory, read without the loader or its lock.
// Signal-safe. The object is trusted, and must stay mapped.
#ifndef OS_DYNAMIC_H
#define OS_DYNAMIC_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dynamic {
    uintptr_t bias;
    Elf64_Sym *symbols;
    const char *strings;
    const uint32_t *gnu_hash, *sysv_hash;
    const uint16_t *versions;
    const Elf64_Rela *relocations[2]; // for data, and for the PLT
    size_t relocation_count[2];
    const uint64_t *packed_relocations; // DT_RELR
    size_t packed_count;
};

// False if the object has no symbols.
bool dynamic_of_section(const Elf64_Dyn *section, uintptr_t bias, struct dynamic *ret);
bool dynamic_of_header(const Elf64_Ehdr *header, struct dynamic *ret);
// The object's own definition of `name`, in its default version, or NULL.
Elf64_Sym *dynamic_find(const struct dynamic *object, const char *name);

#endif
