#include "os/dynamic.h"

#include <string.h>

// Missing from <elf.h> before glibc 2.36.
enum {
    TAG_RELRSZ = 35,
    TAG_RELR = 36,
};

bool dynamic_of_section(const Elf64_Dyn *section, uintptr_t bias, struct dynamic *ret)
{
    *ret = (struct dynamic){.bias = bias};
    for (; section->d_tag != DT_NULL; section++) {
        uintptr_t value = section->d_un.d_val;
        // The loader adds the bias in place, where the section is writable.
        void *address = (void *)(value < bias ? value + bias : value);
        switch (section->d_tag) {
        case DT_SYMTAB:
            ret->symbols = address;
            break;
        case DT_STRTAB:
            ret->strings = address;
            break;
        case DT_GNU_HASH:
            ret->gnu_hash = address;
            break;
        case DT_HASH:
            ret->sysv_hash = address;
            break;
        case DT_VERSYM:
            ret->versions = address;
            break;
        case DT_RELA:
        case DT_JMPREL:
            ret->relocations[section->d_tag == DT_JMPREL] = address;
            break;
        case DT_RELASZ:
        case DT_PLTRELSZ:
            ret->relocation_count[section->d_tag == DT_PLTRELSZ] = value / sizeof(Elf64_Rela);
            break;
        case TAG_RELR:
            ret->packed_relocations = address;
            break;
        case TAG_RELRSZ:
            ret->packed_count = value / sizeof(uint64_t);
            break;
        default:
            break;
        }
    }
    return ret->symbols && ret->strings;
}

bool dynamic_of_header(const Elf64_Ehdr *header, struct dynamic *ret)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    uintptr_t bias = 0, section = 0;
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
            bias = (uintptr_t)header - segments[i].p_vaddr;
        if (segments[i].p_type == PT_DYNAMIC)
            section = segments[i].p_vaddr;
    }
    return section && dynamic_of_section((const Elf64_Dyn *)(bias + section), bias, ret);
}

static bool defines(const struct dynamic *object, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &object->symbols[index];
    bool is_old_version = object->versions && object->versions[index] & 0x8000;
    return symbol->st_shndx != SHN_UNDEF && !is_old_version &&
           strcmp(object->strings + symbol->st_name, name) == 0;
}

static Elf64_Sym *find_by_gnu_hash(const struct dynamic *object, const char *name)
{
    const uint32_t *table = object->gnu_hash;
    uint32_t bucket_count = table[0], first_symbol = table[1];
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
    const uint32_t *chains = buckets + bucket_count;

    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    for (uint32_t i = buckets[hash % bucket_count]; i && i >= first_symbol; i++) {
        uint32_t entry = chains[i - first_symbol];
        if ((entry | 1) == (hash | 1) && defines(object, i, name))
            return &object->symbols[i];
        if (entry & 1)
            break;
    }
    return NULL;
}

Elf64_Sym *dynamic_find(const struct dynamic *object, const char *name)
{
    if (object->gnu_hash && object->gnu_hash[0])
        return find_by_gnu_hash(object, name);
    for (uint32_t i = 1; object->sysv_hash && i < object->sysv_hash[1]; i++)
        if (defines(object, i, name))
            return &object->symbols[i];
    return NULL;
}
