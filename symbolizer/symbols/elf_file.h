// One ELF file, mapped: a binary, or a file of its debug information. Its content is untrusted.
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include "base/file.h"
#include "symbols/machine.h"
#include "symbols/ranges.h"

#include <gelf.h>

struct elf_file {
    char *path;
    Elf *elf;
    int fd; // -1 once released
    struct stat info;
    unsigned machine;
    struct bytes image;
    struct bytes build_id;
    struct ranges code;     // executable sections, or segments if there are no sections
    struct ranges contents; // loaded from the file; the value is file offset minus address
    ARRAY(void *) buffers;  // freed with the file
};

// NULL, with errno set and "PATH: cause" in `err`, unless it is a whole executable or library.
struct elf_file *elf_file_open(const char *path, struct error *err);
// Takes `image`, which came from malloc, even if it returns NULL.
struct elf_file *elf_file_from_memory(const char *name, void *image, size_t size);
// The vDSO of this process, or NULL.
struct elf_file *elf_file_own_vdso(void);
// The symbols that `file` carries compressed in .gnu_debugdata, or NULL.
struct elf_file *elf_file_mini_debug_info(const struct elf_file *file);
// A profile can have more modules than a process may have descriptors. The mapping stays.
void elf_file_release_descriptor(struct elf_file *file);
// Accepts NULL.
void elf_file_close(struct elf_file *file);

// NULL unless the section is there and has content. `header` may be NULL.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
// NULL if it cannot be read. Fills `header`.
const char *elf_file_section_name(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header);
// Empty if it is absent.
struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name);
// What is loaded from `address` to the end of its segment; empty if that is not in the file.
struct code elf_file_bytes_at(const struct elf_file *file, uint64_t address);
bool elf_file_has_dwarf(const struct elf_file *file);

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

// The NUL-terminated text at the cursor; "" with the cursor failed if it has no end.
const char *cursor_text(struct cursor *c);

#endif
