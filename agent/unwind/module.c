#include "unwind/module.h"

#include "os/clock.h"
#include "os/peek.h"
#include "os/syscall.h"
#include "os/text.h"

#include <string.h>

enum {
    MAX_PROGRAM_HEADERS = 32,
    NOTES_SIZE = 512,
};

bool module_find_segments(uintptr_t address, uintptr_t *segments, size_t *count)
{
    Elf64_Ehdr header;
    if (!peek(address, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    *segments = address + header.e_phoff;
    *count = header.e_phnum;
    return true;
}

static void read_notes(const Elf64_Phdr *segment, struct module_layout *layout)
{
    uint8_t notes[NOTES_SIZE];
    size_t size = min_u64(segment->p_memsz, sizeof notes);
    size_t slack = segment->p_align == 8 ? 7 : 3;
    if (!peek(layout->bias + segment->p_vaddr, notes, size))
        return;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) + 4 <= size;) {
        Elf64_Nhdr note;
        memcpy(&note, notes + at, sizeof note);
        const uint8_t *name = notes + at + sizeof note;
        size_t value = (at + sizeof note + note.n_namesz + slack) & ~slack;
        if (value + note.n_descsz > size)
            return;
        if (memcmp(name, "Go", 3) == 0)
            layout->is_go = true;
        if (memcmp(name, "GNU", 4) == 0 && note.n_type == NT_GNU_BUILD_ID &&
            note.n_descsz <= MODULE_MAX_BUILD_ID) {
            layout->build_id_size = (uint8_t)note.n_descsz;
            memcpy(layout->build_id, notes + value, note.n_descsz);
        }
        at = (value + note.n_descsz + slack) & ~slack;
    }
}

static void widen(struct range *range, struct range part)
{
    range->start = range->end ? min_u64(range->start, part.start) : part.start;
    range->end = max_u64(range->end, part.end);
}

bool module_read_layout(uintptr_t bias, uintptr_t segments, size_t count, struct module_layout *ret)
{
    Elf64_Phdr headers[MAX_PROGRAM_HEADERS];
    count = min_u64(count, MAX_PROGRAM_HEADERS);
    memset(ret, 0, sizeof *ret);
    ret->bias = bias;
    if (!peek(segments, headers, count * sizeof *headers))
        return false;
    size_t readable = 0;
    for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
        struct range range = {bias + header->p_vaddr, bias + header->p_vaddr + header->p_memsz};
        if (header->p_type == PT_NOTE)
            read_notes(header, ret);
        if (header->p_type == PT_GNU_EH_FRAME)
            ret->eh_frame_header = range.start;
        if (header->p_type != PT_LOAD)
            continue;
        widen(&ret->whole, range);
        if (header->p_flags & PF_X)
            widen(&ret->code, range);
        // Hosts change the protection of their data, but not of what came from the file read-only.
        if ((header->p_flags & (PF_R | PF_W)) == PF_R && readable < MODULE_MAX_SEGMENTS)
            ret->readable[readable++] = (struct range){range.start, page_ceiling(range.end)};
    }
    return ret->whole.end;
}

// Asks the kernel which file is behind the module's first segment. That stays right after chdir()
// and when the program was started through ld.so.
static bool read_mapped_path(const struct module *module, char path[PATH_MAX])
{
    char link[64];
    struct range first = module->layout.readable[0];
    text_format(link, sizeof link, "/proc/self/map_files/%lx-%lx", page_floor(first.start),
                first.end);
    long length = sys(readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    if (length > 0)
        path[length] = '\0';
    return length > 0;
}

bool module_cut_deleted_suffix(char *path)
{
    static const char suffix[] = " (deleted)";
    size_t length = strlen(path), suffix_length = sizeof suffix - 1;
    if (length < suffix_length || strcmp(path + length - suffix_length, suffix) != 0)
        return false;
    path[length - suffix_length] = '\0';
    return true;
}

void module_locate_file(struct module *module, char path[PATH_MAX])
{
    char found[PATH_MAX];
    struct stat status;
    const char *rest = path;
    // A descriptor's path means nothing to any other process.
    bool is_relative = path[0] != '/' || text_skip(&rest, "/proc/") || text_skip(&rest, "/dev/fd/");
    bool is_deleted = false;
    // Without a build id only the file's time tells it from a successor, so be sure of the file.
    if ((is_relative || !module->layout.build_id_size) && read_mapped_path(module, found)) {
        is_deleted = module_cut_deleted_suffix(found);
        if (is_relative)
            text_format(path, PATH_MAX, "%s", found);
    } else if (path[0] != '/' && sys(getcwd, found, sizeof found) > 0) {
        size_t length = strlen(found);
        text_format(found + length, sizeof found - length, "/%s", path);
        text_format(path, PATH_MAX, "%s", found);
    }
    if (!is_deleted && sys_stat(path, 0, &status) == 0) {
        module->file_size = (uint64_t)status.st_size;
        module->file_mtime_ns = timespec_ns(status.st_mtim);
    }
}

size_t module_readable_size(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < MODULE_MAX_SEGMENTS; i++)
        if (range_holds(module->layout.readable[i], address, 1))
            return module->layout.readable[i].end - address;
    return 0;
}
