#include "unwind/private_library.h"

#include "arch/relocation.h"
#include "os/syscall.h"

#include <string.h>

enum {
    MAX_SEGMENTS = 24,
    MAX_SIZE = 1 << 30,
    // Missing from <elf.h> before glibc 2.36.
    TAG_RELRSZ = 35,
    TAG_RELR = 36,
    TAG_RELRENT = 37,
};

struct image {
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[MAX_SEGMENTS];
    } start;
    char *base;
    size_t size;
    size_t strings_size;
    struct dynamic dynamic;
};

#define FOR_EACH_SEGMENT(segment, image)                        \
    for (const Elf64_Phdr *(segment) = (image)->start.segments; \
         (segment) < (image)->start.segments + (image)->start.header.e_phnum; (segment)++)

static bool header_is_understood(const Elf64_Ehdr *header)
{
    const unsigned char *ident = header->e_ident;
    return memcmp(ident, ELFMAG, SELFMAG) == 0 && ident[EI_CLASS] == ELFCLASS64 &&
           ident[EI_DATA] == ELFDATA2LSB && ident[EI_VERSION] == EV_CURRENT &&
           (ident[EI_OSABI] == ELFOSABI_SYSV || ident[EI_OSABI] == ELFOSABI_GNU) &&
           !ident[EI_ABIVERSION] && header->e_version == EV_CURRENT && header->e_type == ET_DYN &&
           header->e_machine == ARCH_MACHINE && header->e_phoff == sizeof *header &&
           header->e_phentsize == sizeof(Elf64_Phdr) && header->e_phnum <= MAX_SEGMENTS;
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

static bool read_layout(int fd, struct image *image)
{
    struct stat status;
    if (sys_fstat(fd, &status) < 0 ||
        sys(pread64, fd, &image->start, sizeof image->start, 0) != sizeof image->start ||
        !header_is_understood(&image->start.header))
        return false;
    FOR_EACH_SEGMENT (segment, image) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (!segment_is_understood(segment, image->size, (uint64_t)status.st_size))
            return false;
        image->size = page_ceiling(segment->p_vaddr + segment->p_memsz);
    }
    return image->size > 0;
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

static int map_file(int fd, struct image *image)
{
    if (!read_layout(fd, image))
        return -ENOEXEC;
    image->base = sys_map(image->size);
    if (!image->base)
        return -ENOMEM;
    FOR_EACH_SEGMENT (segment, image) {
        long result = segment->p_type == PT_LOAD ? map_segment(fd, image->base, segment) : 0;
        if (result < 0)
            return (int)result;
    }
    return 0;
}

// The bytes lie in one segment, which has all these flags.
static bool holds(const struct image *image, const void *start, size_t size, unsigned flags)
{
    FOR_EACH_SEGMENT (segment, image) {
        uint64_t offset = (uintptr_t)start - (uintptr_t)image->base - segment->p_vaddr;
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
static bool tags_are_understood(struct image *image, const Elf64_Dyn *entry)
{
    uint64_t constructors_size = 0;
    bool has_start_files = false;
    for (; holds(image, entry, sizeof *entry, 0); entry++) {
        if (entry->d_tag == DT_NULL)
            return constructors_size <=
                   (size_t)(has_start_files + ARCH_IDLE_CONSTRUCTORS) * sizeof(void *);
        if (!tag_is_understood(entry))
            return false;
        if (entry->d_tag == DT_INIT_ARRAYSZ)
            constructors_size = entry->d_un.d_val;
        has_start_files |= entry->d_tag == DT_INIT;
        if (entry->d_tag == DT_STRSZ)
            image->strings_size = entry->d_un.d_val;
    }
    return false;
}

static bool holds_table(const struct image *image, const void *table, size_t count, size_t size)
{
    return count ? holds(image, table, count * size, 0) : true;
}

static bool read_dynamic(struct image *image)
{
    const Elf64_Dyn *section = NULL;
    struct dynamic *d = &image->dynamic;
    FOR_EACH_SEGMENT (segment, image)
        if (segment->p_type == PT_DYNAMIC)
            section = (const Elf64_Dyn *)(image->base + segment->p_vaddr);
    return section && tags_are_understood(image, section) &&
           dynamic_of_section(section, (uintptr_t)image->base, d) && image->strings_size &&
           holds(image, d->strings, image->strings_size, 0) &&
           d->strings[image->strings_size - 1] == '\0' &&
           holds(image, d->symbols, sizeof *d->symbols, 0) &&
           holds_table(image, d->gnu_hash, d->gnu_hash ? 4 : 0, sizeof *d->gnu_hash) &&
           holds_table(image, d->sysv_hash, d->sysv_hash ? 2 : 0, sizeof *d->sysv_hash) &&
           holds_table(image, d->versions, d->versions ? 1 : 0, sizeof *d->versions) &&
           holds_table(image, d->relocations[0], d->relocation_count[0], sizeof(Elf64_Rela)) &&
           holds_table(image, d->relocations[1], d->relocation_count[1], sizeof(Elf64_Rela)) &&
           holds_table(image, d->packed_relocations, d->packed_count, sizeof(uint64_t));
}

static bool symbol_value(const struct image *image, uint64_t index, import_fn *import,
                         uintptr_t *ret)
{
    const Elf64_Sym *symbol = &image->dynamic.symbols[index];
    if (!holds(image, symbol, sizeof *symbol, 0) || symbol->st_name >= image->strings_size)
        return false;
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (type != STT_NOTYPE && type != STT_OBJECT && type != STT_FUNC && type != STT_SECTION)
        return false;
    if (index && symbol->st_shndx == SHN_UNDEF) {
        *ret = import(image->dynamic.strings + symbol->st_name, type == STT_OBJECT);
        return *ret != 0;
    }
    *ret = symbol->st_value + (symbol->st_shndx == SHN_ABS ? 0 : (uintptr_t)image->base);
    return symbol->st_shndx < SHN_LORESERVE || symbol->st_shndx == SHN_ABS;
}

static bool relocate(const struct image *image, const Elf64_Rela *relocation, import_fn *import)
{
    enum relocation_kind kind = arch_relocation_kind(ELF64_R_TYPE(relocation->r_info));
    char *place = image->base + relocation->r_offset;
    uintptr_t value = (uintptr_t)image->base;
    if (kind == RELOCATION_NOTHING || kind == RELOCATION_THREAD_LOCAL)
        return true;
    if (kind == RELOCATION_UNKNOWN || !holds(image, place, sizeof value, PF_W) ||
        (kind != RELOCATION_BASE_PLUS_ADDEND &&
         !symbol_value(image, ELF64_R_SYM(relocation->r_info), import, &value)))
        return false;
    if (kind != RELOCATION_SYMBOL)
        value += (uintptr_t)relocation->r_addend;
    memcpy(place, &value, sizeof value);
    return true;
}

static bool add_base(const struct image *image, uint64_t address)
{
    uintptr_t *place = (uintptr_t *)(image->base + address);
    if (!holds(image, place, sizeof *place, PF_W))
        return false;
    *place += (uintptr_t)image->base;
    return true;
}

// An even entry is an address, and an odd one a bitmap of the 63 words that follow.
static bool relocate_packed(const struct image *image)
{
    uint64_t next = 0;
    for (size_t i = 0; i < image->dynamic.packed_count; i++) {
        uint64_t entry = image->dynamic.packed_relocations[i];
        bool is_bitmap = entry & 1;
        uint64_t bits = is_bitmap ? entry >> 1 : 1;
        next = is_bitmap ? next : entry;
        for (unsigned left = is_bitmap ? 63 : 1; left; left--, bits >>= 1, next += sizeof entry)
            if (bits & 1 && !add_base(image, next))
                return false;
    }
    return true;
}

static bool bind(struct image *image, import_fn *import)
{
    if (!read_dynamic(image) || !relocate_packed(image))
        return false;
    for (size_t table = 0; table < 2; table++)
        for (size_t i = 0; i < image->dynamic.relocation_count[table]; i++)
            if (!relocate(image, &image->dynamic.relocations[table][i], import))
                return false;
    return true;
}

int private_library_map(int fd, import_fn *import, struct dynamic *ret)
{
    struct image image = {0};
    int error = map_file(fd, &image);
    if (!error && !bind(&image, import))
        error = -ENOEXEC;
    if (!error)
        *ret = image.dynamic;
    else if (image.base)
        sys(munmap, image.base, image.size);
    return error;
}

int private_library_load(const char *path, import_fn *import, struct dynamic *ret)
{
    int fd = sys_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return fd;
    int error = private_library_map(fd, import, ret);
    sys(close, fd);
    return error;
}
