#include "lifecycle/linkage.h"

#include "os/syscall.h"

#include <string.h>

#define GLIBC_LOADER_PREFIX "ld-linux"

struct dynamic_facts {
    bool needs_library, is_program;
    uint64_t strings, own_name;
};

void file_window_move(struct file_window *window, uint64_t offset)
{
    long size = sys(pread64, window->fd, window->bytes, sizeof window->bytes, offset);
    window->offset = offset;
    window->size = size < 0 ? 0 : (size_t)size;
}

static bool read_at(struct file_window *window, uint64_t offset, void *ret, size_t size)
{
    if (offset < window->offset || size > window->size ||
        offset - window->offset > window->size - size)
        file_window_move(window, offset);
    if (size > window->size)
        return false;
    memcpy(ret, window->bytes + (offset - window->offset), size);
    return true;
}

// The first of this type; of PT_LOAD, the one that holds `address`.
static bool find_segment(struct file_window *window, const Elf64_Ehdr *header, uint32_t type,
                         uint64_t address, Elf64_Phdr *ret)
{
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        if (!read_at(window, header->e_phoff + i * sizeof *ret, ret, sizeof *ret))
            return false;
        if (ret->p_type == type && (type != PT_LOAD || address - ret->p_vaddr < ret->p_filesz))
            return true;
    }
    return false;
}

static struct dynamic_facts read_dynamic(struct file_window *window, const Elf64_Phdr *segment)
{
    struct dynamic_facts facts = {0};
    Elf64_Dyn entry;
    for (uint64_t done = 0; done < segment->p_filesz && !facts.needs_library;
         done += sizeof entry) {
        if (!read_at(window, segment->p_offset + done, &entry, sizeof entry) || !entry.d_tag)
            break;
        facts.needs_library = entry.d_tag == DT_NEEDED;
        facts.is_program |=
            entry.d_tag == DT_DEBUG || (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE);
        if (entry.d_tag == DT_STRTAB)
            facts.strings = entry.d_un.d_ptr;
        if (entry.d_tag == DT_SONAME)
            facts.own_name = entry.d_un.d_val;
    }
    return facts;
}

// By the name that it gives itself, since its file may have any.
static bool is_glibc_loader(struct file_window *window, const Elf64_Ehdr *header,
                            struct dynamic_facts facts)
{
    char name[sizeof GLIBC_LOADER_PREFIX - 1];
    uint64_t address = facts.strings + facts.own_name;
    Elf64_Phdr segment;
    return facts.own_name && find_segment(window, header, PT_LOAD, address, &segment) &&
           read_at(window, segment.p_offset + address - segment.p_vaddr, name, sizeof name) &&
           memcmp(name, GLIBC_LOADER_PREFIX, sizeof name) == 0;
}

enum linkage linkage_of(struct file_window *window, char *loader, size_t loader_size)
{
    Elf64_Ehdr header;
    Elf64_Phdr named, dynamic;
    loader[0] = '\0';
    if (!read_at(window, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return LINKAGE_NOT_A_PROGRAM;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != ARCH_MACHINE)
        return LINKAGE_OTHER_CPU;
    if ((header.e_type != ET_EXEC && header.e_type != ET_DYN) ||
        header.e_phentsize != sizeof named ||
        !find_segment(window, &header, PT_DYNAMIC, 0, &dynamic))
        return header.e_phnum && header.e_type != ET_CORE ? LINKAGE_STATIC : LINKAGE_NOT_A_PROGRAM;

    if (find_segment(window, &header, PT_INTERP, 0, &named)) {
        if (!named.p_filesz || named.p_filesz > loader_size ||
            !read_at(window, named.p_offset, loader, named.p_filesz))
            return LINKAGE_NOT_A_PROGRAM;
        loader[named.p_filesz - 1] = '\0';
        return read_dynamic(window, &dynamic).needs_library ? LINKAGE_DYNAMIC
                                                            : LINKAGE_WITHOUT_LIBC;
    }
    struct dynamic_facts facts = read_dynamic(window, &dynamic);
    if (facts.is_program || header.e_type == ET_EXEC)
        return LINKAGE_STATIC;
    return is_glibc_loader(window, &header, facts) ? LINKAGE_GLIBC_LOADER : LINKAGE_OTHER_LOADER;
}
