#include "symbols/dwarf_file.h"

#include "base/text.h"

#include <elfutils/libdwfl.h>
#include <libdeflate.h>

enum {
    COMPRESSION_ZSTD = 2,     // ELFCOMPRESS_ZSTD, which older headers lack
    MAX_DEFLATE_RATIO = 1032, // the format's own limit
};

static bool is_needed(const char *name)
{
    static const char *const needed[] = {"info",     "abbrev", "str",    "str_offsets", "line",
                                         "line_str", "addr",   "ranges", "rnglists",    "types"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (strcmp(name, needed[i]) == 0)
            return true;
    return false;
}

// Leaves the section as if it had never been compressed. On any failure it is left to libdw.
static void inflate_section(struct elf_file *file, Elf_Scn *section, GElf_Shdr *header,
                            const GElf_Chdr *compression)
{
    Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT), size = compression->ch_size;
    if (!raw || !data || raw->d_size <= skipped || !size || size / MAX_DEFLATE_RATIO > raw->d_size)
        return;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        out_of_memory();
    void *content = mem_to_fill(size);
    enum libdeflate_result result = libdeflate_zlib_decompress(
        inflater, (char *)raw->d_buf + skipped, raw->d_size - skipped, content, size, NULL);
    libdeflate_free_decompressor(inflater);
    header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    if (result != LIBDEFLATE_SUCCESS || !gelf_update_shdr(section, header)) {
        free(content);
        return;
    }
    array_push(&file->buffers, content);
    // Which of the two libdw reads depends on its version.
    raw->d_buf = data->d_buf = content;
    raw->d_size = data->d_size = size;
    data->d_type = ELF_T_BYTE;
}

// libdw inflates every debug section as it opens a file, variable locations included.
static void prepare_sections(struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        GElf_Chdr compression;
        const char *name = elf_file_section_name(file, section, &header);
        if (!name || !text_starts_with(name, ".debug_") || !(header.sh_flags & SHF_COMPRESSED))
            continue;
        if (!is_needed(name + strlen(".debug_"))) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        } else if (gelf_getchdr(section, &compression) && compression.ch_type == ELFCOMPRESS_ZLIB) {
            inflate_section(file, section, &header, &compression);
        }
    }
}

// The type of compression that a needed section still has; 0 if none has any.
static unsigned remaining_compression(const struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        GElf_Chdr compression;
        const char *name = elf_file_section_name(file, section, &header);
        if (name && text_starts_with(name, ".debug_") && header.sh_type != SHT_NOBITS &&
            gelf_getchdr(section, &compression))
            return compression.ch_type;
    }
    return 0;
}

// libdw has inflated any .zdebug section in place.
static struct bytes debug_section(const struct elf_file *file, const char *name,
                                  const char *old_name)
{
    struct bytes bytes = elf_file_section_bytes(file, name);
    return bytes.size ? bytes : elf_file_section_bytes(file, old_name);
}

bool libdw_is_at_least(const char *release)
{
    return strverscmp(dwfl_version(NULL), release) >= 0;
}

bool dwarf_file_open(struct elf_file *file, struct warnings *warnings, struct dwarf_file *ret)
{
    prepare_sections(file);
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    unsigned compression = remaining_compression(file);
    if (dwarf && !compression) {
        ret->file = file;
        ret->dwarf = dwarf;
        ret->sections = (struct line_sections){
            .lines = debug_section(file, ".debug_line", ".zdebug_line"),
            .line_strings = debug_section(file, ".debug_line_str", ".zdebug_line_str"),
            .strings = debug_section(file, ".debug_str", ".zdebug_str"),
        };
        return true;
    }
    if (compression == COMPRESSION_ZSTD)
        warnings_add(
            warnings,
            "%s: %s, so only symbols are used; convert it with `objcopy "
            "--compress-debug-sections=zlib`",
            file->path,
            libdw_is_at_least("0.189")
                ? "its zstd-compressed debug info is damaged, or libdw was built without zstd"
                : "this libdw cannot read zstd-compressed debug info");
    else
        warnings_add(warnings, "%s: its debug info is unreadable (%s), so only symbols are used",
                     file->path, compression ? "a section does not decompress" : dwarf_errmsg(-1));
    dwarf_end(dwarf);
    return false;
}
