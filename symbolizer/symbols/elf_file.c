#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    MINI_DEBUG_INFO_LIMIT = 1 << 28
};

static void index_sections(struct elf_file *file)
{
    const uint64_t executable = SHF_ALLOC | SHF_EXECINSTR;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & executable) == executable)
            ranges_add(&file->code, header.sh_addr, header.sh_addr + header.sh_size, 0);
}

static void index_segments(struct elf_file *file)
{
    bool has_sections = file->code.count;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        if (!has_sections && segment.p_flags & PF_X)
            ranges_add(&file->code, segment.p_vaddr, segment.p_vaddr + segment.p_memsz, 0);
        if (segment.p_offset <= file->image.size &&
            segment.p_filesz <= file->image.size - segment.p_offset)
            ranges_add(&file->contents, segment.p_vaddr, segment.p_vaddr + segment.p_filesz,
                       segment.p_offset - segment.p_vaddr);
    }
}

// NULL if the file is usable, else why not.
static const char *read_headers(struct elf_file *file)
{
    GElf_Ehdr header;
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &header))
        return "not an ELF file";
    if (header.e_ident[EI_DATA] != ELFDATA2LSB)
        return "big-endian files are not supported";
    file->machine = header.e_machine;
    file->image.data = (const uint8_t *)elf_rawfile(file->elf, &file->image.size);
    if (!file->image.data)
        return elf_errmsg(-1);
    if (header.e_shoff > file->image.size ||
        (size_t)header.e_shnum * header.e_shentsize > file->image.size - header.e_shoff)
        return "the file is cut short, or its header is damaged";

    const void *build_id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);
    file->build_id = (struct bytes){build_id, size > 0 ? (size_t)size : 0};
    index_sections(file);
    index_segments(file);
    ranges_finish(&file->code);
    ranges_finish(&file->contents);
    return NULL;
}

static struct elf_file *file_create(const char *path)
{
    elf_version(EV_CURRENT);
    struct elf_file *file = mem_alloc(1, sizeof *file);
    file->path = mem_strdup(path);
    file->fd = -1;
    return file;
}

struct elf_file *elf_file_open(const char *path, struct error *err)
{
    struct stat info;
    int fd = file_open_regular(path, O_RDONLY, &info, err);
    if (fd < 0)
        return NULL;
    struct elf_file *file = file_create(path);
    file->fd = fd;
    file->info = info;
    // Private, because section headers are edited before libdw sees them.
    file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    const char *fault = read_headers(file);
    if (!fault)
        return file;
    error_set(err, "%s: %s", path, fault);
    elf_file_close(file);
    errno = ENOEXEC;
    return NULL;
}

struct elf_file *elf_file_from_memory(const char *name, void *image, size_t size)
{
    struct elf_file *file = file_create(name);
    array_push(&file->buffers, image);
    file->elf = elf_memory(image, size);
    if (!read_headers(file))
        return file;
    elf_file_close(file);
    return NULL;
}

struct elf_file *elf_file_own_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header || header->e_ident[EI_CLASS] != ELFCLASS64 || !header->e_shnum)
        return NULL;
    // The section headers are the last thing in it.
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_file_from_memory("[vdso]", memcpy(mem_alloc(size, 1), header, size), size);
}

struct elf_file *elf_file_mini_debug_info(const struct elf_file *file)
{
    struct bytes packed = elf_file_section_bytes(file, ".gnu_debugdata");
    for (size_t capacity = packed.size * 8; capacity && capacity <= MINI_DEBUG_INFO_LIMIT;
         capacity *= 4) {
        uint8_t *image = mem_alloc(capacity, 1);
        uint64_t memory_limit = MINI_DEBUG_INFO_LIMIT;
        size_t read = 0, size = 0;
        lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &read,
                                                    packed.size, image, &size, capacity);
        if (result == LZMA_OK)
            return elf_file_from_memory(file->path, image, size);
        free(image);
        if (result != LZMA_BUF_ERROR)
            break;
    }
    return NULL;
}

void elf_file_release_descriptor(struct elf_file *file)
{
    if (!file || file->fd < 0)
        return;
    if (file->elf)
        elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->fd);
    file->fd = -1;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_file_release_descriptor(file);
    elf_end(file->elf);
    for (size_t i = 0; i < file->buffers.count; i++)
        free(file->buffers.items[i]);
    array_free(&file->buffers);
    array_free(&file->code);
    array_free(&file->contents);
    free(file->path);
    free(file);
}

const char *elf_file_section_name(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names;
    if (!gelf_getshdr(section, header) || elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    return elf_strptr(file->elf, names, header->sh_name);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    header = header ? header : &unwanted;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *found = elf_file_section_name(file, section, header);
        if (found && header->sh_type != SHT_NOBITS && header->sh_size && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name)
{
    Elf_Data *data = elf_getdata(elf_file_section(file, name, NULL), NULL);
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : bytes_of_text("");
}

struct code elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
    struct code code = {file->machine, address, bytes_of_text("")};
    const struct range *segment = ranges_find(&file->contents, address);
    if (segment)
        code.bytes =
            (struct bytes){file->image.data + (address + segment->value), segment->end - address};
    return code;
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info", NULL) ||
           elf_file_section(file, ".zdebug_info", NULL);
}

const char *cursor_text(struct cursor *c)
{
    if (!cursor_has_more(c)) {
        c->failed = true;
        return "";
    }
    const char *text = (const char *)c->data + c->offset;
    cursor_take(c, strnlen(text, c->size - c->offset) + 1);
    return c->failed ? "" : text;
}
