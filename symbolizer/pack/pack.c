#include "pack/pack.h"

#include "base/output.h"
#include "dump/set.h"
#include "pack/questions.h"
#include "symbols/packed.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct packer {
    struct symbols *symbols;
    struct pack_summary *summary; // NULL to keep quiet
    struct interner told;         // warnings
    struct map unnamed;           // module ids
};

static void tell_of(struct packer *packer, const struct module *module)
{
    if (!packer->summary || !module->uses_files)
        return;
    for (size_t i = 0; i < module->file_warnings.count; i++) {
        size_t known = packer->told.keys.count;
        if (intern_text(&packer->told, module->file_warnings.items[i]) == known)
            print_warning("%s", module->file_warnings.items[i]);
    }
    if (module->binary && !status_has_names(module_file_status(module)))
        map_at(&packer->unnamed, module->public.id, 0);
    packer->summary->unnamed_modules = packer->unnamed.count;
}

// Fills `chunks` with what the files lack, or `only_file` of them. Binaries stay open for the next
// call.
static bool make_chunks(struct packer *packer, struct dump_set *set, struct dump_file *only_file,
                        struct buffer *chunks, struct error *err)
{
    struct symbols *symbols = packer->symbols;
    ask_every_question(symbols, set, only_file);
    size_t facts = 0;
    struct module_list used = symbols_take_used_modules(symbols);
    for (size_t i = 0; i < used.count; i++) {
        struct module *module = used.items[i];
        facts += packed_write_module(symbols, module, chunks);
        tell_of(packer, module);
        module_forget(module);
    }
    array_free(&used);
    if (packer->summary) {
        packer->summary->facts += facts;
        packer->summary->bytes += chunks->size;
    }
    struct dump_file *files = only_file ? only_file : set->files.items;
    for (size_t i = 0; i < (only_file ? 1 : set->files.count); i++) {
        dump_file_rest(&files[i]);
        if (files[i].read_errno)
            return error_set(err, "%s: %s", files[i].path, strerror(files[i].read_errno));
    }
    return true;
}

// -1 unless the path still leads to the file that was read.
static int open_again(const struct dump_file *file, int flags, struct error *err)
{
    struct stat info;
    int fd = file_open_regular(file->path, flags, &info, err);
    if (fd < 0 || (info.st_dev == file->device && info.st_ino == file->inode))
        return fd;
    close(fd);
    error_set(err, "%s: the file was replaced while it was being packed", file->path);
    return -1;
}

// One write for each chunk, so that no chunk of a running process lands inside it.
static bool append_chunks(const struct dump_file *file, const struct buffer *chunks,
                          struct error *err)
{
    if (!chunks->size)
        return true;
    int fd = open_again(file, O_WRONLY | O_APPEND, err);
    if (fd < 0) {
        struct error cause = *err;
        return error_set(err, "%s; `sampler pack -o OUT` packs a copy", cause.message);
    }
    bool written = true;
    for (size_t at = 0; written && at < chunks->size;) {
        struct chunk_header header = {0};
        chunk_header_decode((const uint8_t *)chunks->data + at, &header);
        written = file_write_all(fd, chunks->data + at, CHUNK_HEADER_SIZE + header.payload_size);
        at += CHUNK_HEADER_SIZE + header.payload_size;
    }
    if (!written)
        error_set_errno(err, "cannot append to %s", file->path);
    if (close(fd) != 0 && written)
        return error_set_errno(err, "cannot append to %s", file->path);
    return written;
}

// A file that cannot be packed does not keep the others from it.
static bool pack_in_place(struct packer *packer, struct dump_set *set, struct error *err)
{
    bool all_packed = true;
    for (size_t i = 0; i < set->files.count; i++) {
        struct dump_file *file = &set->files.items[i];
        struct buffer chunks = {0};
        if (!make_chunks(packer, set, file, &chunks, err) || !append_chunks(file, &chunks, err))
            all_packed = false;
        buffer_free(&chunks);
    }
    return all_packed;
}

// The copy is neither the root of a rotation nor one of its periods.
static void write_header(const struct dump_set *set, FILE *out)
{
    const struct dump_file *first = &set->files.items[0];
    if (first->header_is_lost)
        return;
    struct dump_header header = first->header;
    header.flags &= ~(uint32_t)DUMP_ROTATION_ROOT;
    uint8_t encoded[DUMP_HEADER_SIZE];
    dump_header_encode(&header, encoded);
    fwrite(encoded, 1, sizeof encoded, out);
}

// Damaged bytes are copied too, so that the copy does not pass for whole.
static bool copy_content(const struct dump_file *file, FILE *out, struct error *err)
{
    int fd = open_again(file, O_RDONLY, err);
    if (fd < 0)
        return false;
    uint8_t block[64 << 10];
    struct dump_header header;
    bool has_header =
        file_read_at(fd, block, DUMP_HEADER_SIZE, 0) == DUMP_HEADER_SIZE &&
        dump_header_decode((struct bytes){block, DUMP_HEADER_SIZE}, &header) == DUMP_HEADER_VALID;
    ssize_t count = 1;
    for (uint64_t at = has_header ? DUMP_HEADER_SIZE : 0; at < file->size; at += (uint64_t)count) {
        uint64_t left = file->size - at;
        count = file_read_at(fd, block, left < sizeof block ? left : sizeof block, at);
        if (count <= 0) {
            error_set(err, "%s: %s", file->path, count ? strerror(errno) : "the file has shrunk");
            break;
        }
        fwrite(block, 1, (size_t)count, out);
    }
    close(fd);
    return count > 0;
}

static bool write_copy(const struct dump_set *set, const struct buffer *chunks, const char *path,
                       struct error *err)
{
    struct output output;
    mode_t mask = umask(077); // a dump holds command lines
    bool opened = output_open(&output, path, err);
    umask(mask);
    if (!opened)
        return false;
    write_header(set, output.stream);
    // Before the data, whose last chunk may be cut short.
    fwrite(buffer_text(chunks), 1, chunks->size, output.stream);
    for (size_t i = 0; i < set->files.count; i++) {
        if (!copy_content(&set->files.items[i], output.stream, err)) {
            output_discard(&output);
            return false;
        }
    }
    return output_commit(&output, err);
}

static bool pack_copy(struct packer *packer, struct dump_set *set, const char *path,
                      struct error *err)
{
    struct buffer chunks = {0};
    bool packed =
        make_chunks(packer, set, NULL, &chunks, err) && write_copy(set, &chunks, path, err);
    buffer_free(&chunks);
    return packed;
}

static bool is_in_set(const struct dump_set *set, const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return false;
    for (size_t i = 0; i < set->files.count; i++)
        if (set->files.items[i].device == info.st_dev && set->files.items[i].inode == info.st_ino)
            return true;
    return false;
}

bool pack_dump_summarized(const char *name, const char *output,
                          const struct symbols_options *options, struct pack_summary *summary,
                          struct error *err)
{
    struct dump_set set;
    char *names[] = {(char *)name};
    if (!dump_set_open(&set, names, 1, err))
        return false;
    if (summary)
        *summary = (struct pack_summary){.files = set.files.count};
    struct packer packer = {.symbols = symbols_create(options), .summary = summary};
    bool packed = output && !is_in_set(&set, output) ? pack_copy(&packer, &set, output, err)
                                                     : pack_in_place(&packer, &set, err);
    symbols_destroy(packer.symbols);
    interner_free(&packer.told);
    map_free(&packer.unnamed);
    dump_set_close(&set);
    return packed;
}

bool pack_dump(const char *name, const char *output, const struct symbols_options *options,
               struct error *err)
{
    struct symbols_options offline = options ? *options : (struct symbols_options){0};
    offline.is_offline = true;
    return pack_dump_summarized(name, output, &offline, NULL, err);
}
