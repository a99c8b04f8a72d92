#include "unwind/private_library.h"

#include "os/clock.h"
#include "os/syscall.h"

#include <string.h>

struct file_start {
    Elf64_Ehdr header;
    Elf64_Phdr segments[16];
};

static bool is_usable(const struct file_start *start)
{
    const Elf64_Ehdr *header = &start->header;
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_type == ET_DYN &&
           header->e_machine == ARCH_MACHINE && header->e_phoff == sizeof *header &&
           header->e_phnum <= sizeof start->segments / sizeof *start->segments;
}

// What lies past the file's part of a segment stays the zeroed memory that `base` started as.
static bool map_segment(int fd, char *base, const Elf64_Phdr *segment)
{
    uintptr_t start = (uintptr_t)base + segment->p_vaddr, end = start + segment->p_filesz;
    if (segment->p_flags & PF_W)
        return sys(pread64, fd, start, segment->p_filesz, segment->p_offset) ==
               (long)segment->p_filesz;
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return sys(mmap, page_floor(start), end - page_floor(start), protection,
               MAP_PRIVATE | MAP_FIXED, fd, page_floor(segment->p_offset)) >= 0;
}

static char *map_file(int fd)
{
    struct file_start start = {0};
    struct stat status;
    if (sys_fstat(fd, &status) < 0 || sys(pread64, fd, &start, sizeof start, 0) != sizeof start ||
        !is_usable(&start))
        return NULL;
    const Elf64_Phdr *end = start.segments + start.header.e_phnum;
    size_t size = 0;
    for (const Elf64_Phdr *segment = start.segments; segment < end; segment++) {
        if (segment->p_offset + segment->p_filesz > (uint64_t)status.st_size)
            return NULL;
        if (segment->p_type == PT_LOAD)
            size = max_u64(size, segment->p_vaddr + segment->p_memsz);
    }
    char *base = sys_map(size);
    for (const Elf64_Phdr *segment = start.segments; base && segment < end; segment++)
        if (segment->p_type == PT_LOAD && !map_segment(fd, base, segment)) {
            sys(munmap, base, size);
            return NULL;
        }
    return base;
}

// Thread-local relocations are left alone: the code that needs them is never called.
static void relocate(const struct dynamic *library, const Elf64_Rela *relocation,
                     uintptr_t (*import)(const char *name))
{
    uintptr_t *place = (uintptr_t *)(library->bias + relocation->r_offset);
    uintptr_t addend = (uintptr_t)relocation->r_addend;
    const Elf64_Sym *symbol = &library->symbols[ELF64_R_SYM(relocation->r_info)];
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    if (type == ARCH_RELOCATION_RELATIVE)
        *place = library->bias + addend;
    else if (type == ARCH_RELOCATION_WORD || type == ARCH_RELOCATION_GOT ||
             type == ARCH_RELOCATION_PLT)
        *place =
            addend + (symbol->st_shndx == SHN_UNDEF ? import(library->strings + symbol->st_name)
                                                    : library->bias + symbol->st_value);
}

// An even entry is an address, and an odd one a bitmap of the 63 words that follow.
static void relocate_packed(const struct dynamic *library)
{
    uintptr_t *next = (uintptr_t *)library->bias;
    for (size_t i = 0; i < library->packed_count; i++) {
        uint64_t entry = library->packed_relocations[i];
        if (!(entry & 1)) {
            next = (uintptr_t *)(library->bias + entry);
            *next++ += library->bias;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, next++)
            if (entry >> bit & 1)
                *next += library->bias;
    }
}

int private_library_load(const char *path, uintptr_t (*import)(const char *name),
                         struct dynamic *ret)
{
    int fd = sys_open(path, O_RDONLY);
    if (fd < 0)
        return fd;
    char *base = map_file(fd);
    sys(close, fd);
    if (!base || !dynamic_of_header((const Elf64_Ehdr *)base, ret))
        return -ENOEXEC;
    relocate_packed(ret);
    for (size_t table = 0; table < 2; table++)
        for (size_t i = 0; i < ret->relocation_count[table]; i++)
            relocate(ret, &ret->relocations[table][i], import);
    return 0;
}
