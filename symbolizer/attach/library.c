#include "attach/library.h"

#include "attach/procfs.h"

#include <libelf.h>
#include <string.h>
#include <unistd.h>

// The process may have made all of this up.
enum {
    MAX_DYNAMIC_ENTRIES = 1024,
    MAX_CHAIN = 1 << 16,
    MAX_RELOCATIONS = 1 << 16,
    MAX_NAME_SIZE = 64,
};

static void take_entry(struct library *library, Elf64_Dyn entry)
{
    uint64_t value = entry.d_un.d_val;
    // The loader adds the bias in place, where the section is writable.
    uint64_t address = value < library->bias ? value + library->bias : value;
    struct span *table =
        &library->relocations[entry.d_tag == DT_JMPREL || entry.d_tag == DT_PLTRELSZ];
    switch (entry.d_tag) {
    case DT_SYMTAB:
        library->symbols = address;
        break;
    case DT_STRTAB:
        library->strings = address;
        break;
    case DT_GNU_HASH:
        library->gnu_hash = address;
        break;
    case DT_HASH:
        library->sysv_hash = address;
        break;
    case DT_RELA:
    case DT_JMPREL:
        *table = (struct span){address, table->end + address};
        break;
    case DT_RELASZ:
    case DT_PLTRELSZ:
        table->end += value;
        break;
    default:
        break;
    }
}

static void read_dynamic(struct library *library, const Elf64_Phdr *segment)
{
    Elf64_Dyn entries[MAX_DYNAMIC_ENTRIES];
    size_t size = segment->p_memsz < sizeof entries ? segment->p_memsz : sizeof entries;
    if (!remote_read(library->tid, library->bias + segment->p_vaddr, entries, size))
        return;
    for (size_t i = 0; i < size / sizeof *entries && entries[i].d_tag != DT_NULL; i++)
        take_entry(library, entries[i]);
}

bool library_read(struct library *ret, pid_t tid, uint64_t address)
{
    *ret = (struct library){.tid = tid};
    Elf64_Ehdr *header = &ret->header;
    if (!remote_read(tid, address, header, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_phnum > LIBRARY_MAX_SEGMENTS ||
        !remote_read(tid, address + header->e_phoff, ret->segments,
                     header->e_phnum * sizeof *ret->segments)) {
        header->e_phnum = 0;
        return false;
    }
    FOR_EACH_SEGMENT (segment, ret) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (!ret->extent.end)
            ret->bias = address - (segment->p_vaddr - segment->p_offset);
        ret->extent = (struct span){address, ret->bias + segment->p_vaddr + segment->p_memsz};
    }
    FOR_EACH_SEGMENT (segment, ret)
        if (segment->p_type == PT_DYNAMIC)
            read_dynamic(ret, segment);
    return ret->extent.end > ret->extent.start;
}

static uint32_t table_entry(const struct library *library, uint64_t table, uint64_t index)
{
    uint32_t entry;
    return remote_read(library->tid, table + index * sizeof entry, &entry, sizeof entry) ? entry
                                                                                         : 0;
}

static bool read_symbol_named(const struct library *library, uint32_t index, const char *name,
                              Elf64_Sym *ret)
{
    char found[MAX_NAME_SIZE];
    if (!remote_read(library->tid, library->symbols + index * sizeof *ret, ret, sizeof *ret))
        return false;
    remote_text(library->tid, library->strings + ret->st_name, found, sizeof found);
    return strcmp(found, name) == 0;
}

static struct span definition_at(const struct library *library, uint32_t index, const char *name)
{
    Elf64_Sym symbol;
    if (!read_symbol_named(library, index, name, &symbol) || symbol.st_shndx == SHN_UNDEF)
        return (struct span){0};
    uint64_t start =
        symbol.st_value + (ELF64_ST_TYPE(symbol.st_info) == STT_TLS ? 0 : library->bias);
    return (struct span){start, start + symbol.st_size + !symbol.st_size};
}

static struct span find_by_gnu_hash(const struct library *library, const char *name)
{
    struct {
        uint32_t bucket_count, first_symbol, filter_words;
    } head;
    struct span found = {0};
    if (!remote_read(library->tid, library->gnu_hash, &head, sizeof head) || !head.bucket_count)
        return found;
    uint64_t buckets =
        library->gnu_hash + 4 * sizeof(uint32_t) + head.filter_words * sizeof(uint64_t);
    uint32_t hash = (uint32_t)elf_gnu_hash(name), entry = 0;
    uint32_t first = table_entry(library, buckets, hash % head.bucket_count);
    for (uint32_t i = first; first && !found.end && !(entry & 1) && i - first < MAX_CHAIN; i++) {
        entry = table_entry(library, buckets, head.bucket_count + i - head.first_symbol);
        if ((entry | 1) == (hash | 1))
            found = definition_at(library, i, name);
    }
    return found;
}

struct span library_find(const struct library *library, const char *name)
{
    if (library->gnu_hash)
        return find_by_gnu_hash(library, name);
    struct span found = {0};
    uint64_t table = library->sysv_hash, bucket_count = table_entry(library, table, 0);
    uint32_t i = bucket_count ? table_entry(library, table, 2 + elf_hash(name) % bucket_count) : 0;
    for (unsigned steps = 0; i && !found.end && steps < MAX_CHAIN; steps++) {
        found = definition_at(library, i, name);
        i = table_entry(library, table, 2 + bucket_count + i);
    }
    return found;
}

struct relocation_list library_relocations(const struct library *library, unsigned type)
{
    struct relocation_list found = {0};
    for (size_t table = 0; table < COUNT_OF(library->relocations); table++) {
        struct span span = library->relocations[table];
        size_t count = (span.end - span.start) / sizeof(Elf64_Rela);
        count = count < MAX_RELOCATIONS ? count : MAX_RELOCATIONS;
        Elf64_Rela *all = mem_alloc(count + 1, sizeof *all);
        remote_read(library->tid, span.start, all, count * sizeof *all);
        for (size_t i = 0; i < count; i++)
            if (ELF64_R_TYPE(all[i].r_info) == type)
                array_push(&found, all[i]);
        free(all);
    }
    return found;
}

uint64_t library_binding(const struct library *library, unsigned type, const char *name,
                         const struct library *owner)
{
    struct relocation_list slots = library_relocations(library, type);
    uint64_t bound = 0;
    for (size_t i = 0; i < slots.count && !bound; i++) {
        uint64_t value = remote_word(library->tid, library->bias + slots.items[i].r_offset);
        Elf64_Sym symbol;
        if (span_holds(owner->extent, value) &&
            read_symbol_named(library, (uint32_t)ELF64_R_SYM(slots.items[i].r_info), name, &symbol))
            bound = value;
    }
    array_free(&slots);
    return bound;
}

uint64_t library_spare_code(const struct library *library, size_t size)
{
    uint64_t page = (uint64_t)getpagesize();
    size = (size + 15) / 16 * 16;
    FOR_EACH_SEGMENT (segment, library) {
        uint64_t end = library->bias + segment->p_vaddr + segment->p_memsz;
        uint64_t room = -end % page;
        const Elf64_Phdr *next = segment + 1;
        bool shares_page = next < library->segments + library->header.e_phnum &&
                           next->p_type == PT_LOAD && library->bias + next->p_vaddr < end + room;
        if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X) && room >= size &&
            !shares_page)
            return end + room - size;
    }
    return 0;
}
