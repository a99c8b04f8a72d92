#include "unwind/private_library.h"

#include "arch/relocation.h"
#include "os/syscall.h"

#include <string.h>

enum {
    MAX_SIZE = 1 << 30,
    // Missing from <elf.h> before glibc 2.36.
    TAG_RELRSZ = 35,
    TAG_RELR = 36,
    TAG_RELRENT = 37,
};

#define FOR_EACH_SEGMENT(segment, library)                        \
    for (const Elf64_Phdr *(segment) = (library)->start.segments; \
         (segment) < (library)->start.segments + (library)->start.header.e_phnum; (segment)++)

static bool header_is_understood(const Elf64_Ehdr *header)
{
    const unsigned char *ident = header->e_ident;
    return memcmp(ident, ELFMAG, SELFMAG) == 0 && ident[EI_CLASS] == ELFCLASS64 &&
           ident[EI_DATA] == ELFDATA2LSB && ident[EI_VERSION] == EV_CURRENT &&
           (ident[EI_OSABI] == ELFOSABI_SYSV || ident[EI_OSABI] == ELFOSABI_GNU) &&
           !ident[EI_ABIVERSION] && header->e_version == EV_CURRENT && header->e_type == ET_DYN &&
           header->e_machine == ARCH_MACHINE && header->e_phoff == sizeof *header &&
           header->e_phentsize == sizeof(Elf64_Phdr) &&
           header->e_phnum <= PRIVATE_LIBRARY_MAX_SEGMENTS;
}

// Each has pages of its own, above `floor`. Only a writable one may go on past its part of the
// file.
static bool segment_is_understood(const Elf64_Phdr *segment, uint64_t floor, uint64_t file_size)
{
    bool is_writable = segment->p_flags & PF_W;
    return segment->p_offset <= file_size && segment->p_filesz <= file_size - segment->p_offset &&
           segment->p_vaddr >= floor && segment->p_vaddr < MAX_SIZE &&
           segment->p_memsz < MAX_SIZE && (segment->p_vaddr - segment->p_offset) % page_size == 0 &&
           (is_writable ? segment->p_filesz <= segment->p_memsz && !(segment->p_flags & PF_X)
                        : segment->p_filesz == segment->p_memsz);
}

static bool read_layout(int fd, struct private_library *library)
{
    struct stat status;
    if (sys_fstat(fd, &status) < 0 ||
        sys(pread64, fd, &library->start, sizeof library->start, 0) != sizeof library->start ||
        !header_is_understood(&library->start.header))
        return false;
    FOR_EACH_SEGMENT (segment, library) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (!segment_is_understood(segment, library->size, (uint64_t)status.st_size))
            return false;
        library->size = page_ceiling(segment->p_vaddr + segment->p_memsz);
    }
    return library->size > 0;
}

// What lies past the file's part of a segment stays the zeroed memory that `base` started as.
static long map_segment(int fd, char *base, const Elf64_Phdr *segment)
{
    uintptr_t start = (uintptr_t)base + segment->p_vaddr, end = start + segment->p_filesz;
    if (segment->p_flags & PF_W) {
        long size = sys(pread64, fd, start, segment->p_filesz, segment->p_offset);
        return size < 0 || size == (long)segment->p_filesz ? size : -ENOEXEC;
    }
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return sys(mmap, page_floor(start), end - page_floor(start), protection,
               MAP_PRIVATE | MAP_FIXED, fd, page_floor(segment->p_offset));
}

static int map_file(int fd, struct private_library *library)
{
    if (!read_layout(fd, library))
        return -ENOEXEC;
    library->base = sys_map(library->size);
    if (!library->base)
        return -ENOMEM;
    FOR_EACH_SEGMENT (segment, library) {
        long result = segment->p_type == PT_LOAD ? map_segment(fd, library->base, segment) : 0;
        if (result < 0)
            return (int)result;
    }
    return 0;
}

// The bytes lie in one segment, which has all these flags.
static bool holds(const struct private_library *library, const void *start, size_t size,
                  unsigned flags)
{
    FOR_EACH_SEGMENT (segment, library) {
        uint64_t offset = (uintptr_t)start - (uintptr_t)library->base - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
            offset <= segment->p_memsz && size <= segment->p_memsz - offset)
            return true;
    }
    return false;
}

static bool tag_is_understood(const Elf64_Dyn *entry)
{
    // Those that dynamic_of_section() reads, and those that are of no concern to a private copy.
    static const int32_t plain[] = {
        DT_SYMTAB,       DT_STRTAB,     DT_STRSZ,        DT_HASH,        DT_GNU_HASH,
        DT_VERSYM,       DT_RELA,       DT_JMPREL,       TAG_RELR,       DT_RELACOUNT,
        DT_PLTGOT,       DT_NEEDED,     DT_SONAME,       DT_RPATH,       DT_RUNPATH,
        DT_SYMBOLIC,     DT_BIND_NOW,   DT_FLAGS_1,      DT_VERDEF,      DT_VERDEFNUM,
        DT_VERNEED,      DT_VERNEEDNUM, DT_DEBUG,        DT_INIT,        DT_FINI,
        DT_INIT_ARRAY,   DT_FINI_ARRAY, DT_FINI_ARRAYSZ, DT_TLSDESC_PLT, DT_TLSDESC_GOT,
        DT_INIT_ARRAYSZ,
    };
    uint64_t value = entry->d_un.d_val;
    switch (entry->d_tag) {
    case DT_PLTREL:
        return value == DT_RELA;
    case DT_RELAENT:
        return value == sizeof(Elf64_Rela);
    case DT_RELASZ:
    case DT_PLTRELSZ:
        return value % sizeof(Elf64_Rela) == 0;
    case TAG_RELRENT:
        return value == sizeof(uint64_t);
    case TAG_RELRSZ:
        return value % sizeof(uint64_t) == 0;
    case DT_SYMENT:
        return value == sizeof(Elf64_Sym);
    case DT_FLAGS:
        return !(value & ~(uint64_t)(DF_ORIGIN | DF_SYMBOLIC | DF_BIND_NOW | DF_STATIC_TLS));
    default:
        for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
            if (entry->d_tag == plain[i])
                return true;
        return arch_tag_is_advisory(entry->d_tag);
    }
}

// The compiler's start files add one constructor, which does nothing that matters here.
static bool tags_are_understood(struct private_library *library, const Elf64_Dyn *entry)
{
    uint64_t constructors_size = 0;
    bool has_start_files = false;
    for (; holds(library, entry, sizeof *entry, 0); entry++) {
        if (entry->d_tag == DT_NULL)
            return constructors_size <=
                   (size_t)(has_start_files + ARCH_IDLE_CONSTRUCTORS) * sizeof(void *);
        if (!tag_is_understood(entry))
            return false;
        if (entry->d_tag == DT_INIT_ARRAYSZ)
            constructors_size = entry->d_un.d_val;
        has_start_files |= entry->d_tag == DT_INIT;
        if (entry->d_tag == DT_STRSZ)
            library->strings_size = entry->d_un.d_val;
    }
    return false;
}

static bool holds_table(const struct private_library *library, const void *table, size_t count,
                        size_t size)
{
    return count ? holds(library, table, count * size, 0) : true;
}

static bool read_dynamic(struct private_library *library)
{
    const Elf64_Dyn *section = NULL;
    struct dynamic *d = &library->dynamic;
    FOR_EACH_SEGMENT (segment, library)
        if (segment->p_type == PT_DYNAMIC)
            section = (const Elf64_Dyn *)(library->base + segment->p_vaddr);
    return section && tags_are_understood(library, section) &&
           dynamic_of_section(section, (uintptr_t)library->base, d) && library->strings_size &&
           holds(library, d->strings, library->strings_size, 0) &&
           d->strings[library->strings_size - 1] == '\0' &&
           holds(library, d->symbols, sizeof *d->symbols, 0) &&
           holds_table(library, d->gnu_hash, d->gnu_hash ? 4 : 0, sizeof *d->gnu_hash) &&
           holds_table(library, d->sysv_hash, d->sysv_hash ? 2 : 0, sizeof *d->sysv_hash) &&
           holds_table(library, d->versions, d->versions ? 1 : 0, sizeof *d->versions) &&
           holds_table(library, d->relocations[0], d->relocation_count[0], sizeof(Elf64_Rela)) &&
           holds_table(library, d->relocations[1], d->relocation_count[1], sizeof(Elf64_Rela)) &&
           holds_table(library, d->packed_relocations, d->packed_count, sizeof(uint64_t));
}

static bool symbol_value(const struct private_library *library, uint64_t index, import_fn *import,
                         uintptr_t *ret)
{
    const Elf64_Sym *symbol = &library->dynamic.symbols[index];
    if (!holds(library, symbol, sizeof *symbol, 0) || symbol->st_name >= library->strings_size)
        return false;
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (type != STT_NOTYPE && type != STT_OBJECT && type != STT_FUNC && type != STT_SECTION)
        return false;
    if (index && symbol->st_shndx == SHN_UNDEF) {
        *ret = import(library->dynamic.strings + symbol->st_name, type == STT_OBJECT);
        return *ret != 0;
    }
    *ret = symbol->st_value + (symbol->st_shndx == SHN_ABS ? 0 : (uintptr_t)library->base);
    return symbol->st_shndx < SHN_LORESERVE || symbol->st_shndx == SHN_ABS;
}

static bool relocate(const struct private_library *library, const Elf64_Rela *relocation,
                     import_fn *import)
{
    enum relocation_kind kind = arch_relocation_kind(ELF64_R_TYPE(relocation->r_info));
    char *place = library->base + relocation->r_offset;
    uintptr_t value = (uintptr_t)library->base;
    if (kind == RELOCATION_NOTHING || kind == RELOCATION_THREAD_LOCAL)
        return true;
    if (kind == RELOCATION_UNKNOWN || !holds(library, place, sizeof value, PF_W) ||
        (kind != RELOCATION_BASE_PLUS_ADDEND &&
         !symbol_value(library, ELF64_R_SYM(relocation->r_info), import, &value)))
        return false;
    if (kind != RELOCATION_SYMBOL)
        value += (uintptr_t)relocation->r_addend;
    memcpy(place, &value, sizeof value);
    return true;
}

static bool add_base(const struct private_library *library, uint64_t address)
{
    uintptr_t *place = (uintptr_t *)(library->base + address);
    if (!holds(library, place, sizeof *place, PF_W))
        return false;
    *place += (uintptr_t)library->base;
    return true;
}

// An even entry is an address, and an odd one a bitmap of the 63 words that follow.
static bool relocate_packed(const struct private_library *library)
{
    uint64_t next = 0;
    for (size_t i = 0; i < library->dynamic.packed_count; i++) {
        uint64_t entry = library->dynamic.packed_relocations[i];
        bool is_bitmap = entry & 1;
        uint64_t bits = is_bitmap ? entry >> 1 : 1;
        next = is_bitmap ? next : entry;
        for (unsigned left = is_bitmap ? 63 : 1; left; left--, bits >>= 1, next += sizeof entry)
            if (bits & 1 && !add_base(library, next))
                return false;
    }
    return true;
}

bool private_library_bind(struct private_library *library, import_fn *import)
{
    if (!read_dynamic(library) || !relocate_packed(library))
        return false;
    for (size_t table = 0; table < 2; table++)
        for (size_t i = 0; i < library->dynamic.relocation_count[table]; i++)
            if (!relocate(library, &library->dynamic.relocations[table][i], import))
                return false;
    return true;
}

void private_library_unmap(struct private_library *library)
{
    if (library->base)
        sys(munmap, library->base, library->size);
    library->base = NULL;
}

int private_library_map(int fd, struct private_library *ret)
{
    *ret = (struct private_library){0};
    int error = map_file(fd, ret);
    if (error)
        private_library_unmap(ret);
    return error;
}

int private_library_open(const char *path, struct private_library *ret)
{
    int fd = sys_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return fd;
    int error = private_library_map(fd, ret);
    sys(close, fd);
    return error;
}
