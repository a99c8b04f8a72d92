#include "dump/file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

enum {
    READ_AHEAD = 128 << 10
};

static bool reopen(struct dump_file *file)
{
    if (file->fd >= 0)
        return true;
    struct stat status;
    file->fd = file_open_regular(file->path, O_RDONLY, &status, NULL);
    if (file->fd >= 0 && status.st_dev == file->device && status.st_ino == file->inode)
        return true;
    dump_file_rest(file);
    return false;
}

static void fill_window(struct dump_file *file, size_t size)
{
    if (size > file->window_capacity) {
        free(file->window);
        file->window = mem_resize(NULL, size, 1);
        file->window_capacity = size;
    }
    ssize_t count = file_read_at(file->fd, file->window, size, file->offset);
    if (count < 0)
        file->read_errno = errno;
    file->window_offset = file->offset;
    file->window_size = count < 0 ? 0 : (size_t)count;
}

// What follows a wanted range is skipped, so it is not worth reading.
static size_t read_ahead(const struct dump_file *file)
{
    if (file->next_wanted == file->wanted.count)
        return READ_AHEAD;
    uint64_t left = file->wanted.items[file->next_wanted].end - file->offset;
    return left < READ_AHEAD ? left : READ_AHEAD;
}

// The bytes from the offset on: at least `wanted`, unless the file ends first.
static struct bytes look_ahead(struct dump_file *file, size_t wanted)
{
    uint64_t left = file->size - file->offset;
    uint64_t window_end = file->window_offset + file->window_size;
    if (left && window_end < file->offset + (wanted < left ? wanted : left)) {
        if (!reopen(file)) {
            file->read_errno = ENOENT;
            return (struct bytes){0};
        }
        // Twice what is wanted, so that reading stays linear however short the steps are.
        size_t size = 2 * wanted + read_ahead(file);
        fill_window(file, size < left ? size : left);
        window_end = file->window_offset + file->window_size;
    }
    if (window_end <= file->offset)
        return (struct bytes){0};
    return (struct bytes){file->window + (file->offset - file->window_offset),
                          window_end - file->offset};
}

static struct bytes bytes_from(struct bytes bytes, size_t offset)
{
    return (struct bytes){bytes.data + offset, bytes.size - offset};
}

static bool holds_chunk_header(struct bytes bytes)
{
    struct chunk_header header;
    for (; bytes.size >= CHUNK_HEADER_SIZE; bytes = bytes_from(bytes, 1))
        if (bytes.data[0] == (uint8_t)CHUNK_MAGIC[0] && chunk_header_decode(bytes.data, &header))
            return true;
    return false;
}

// A file that was truncated under its writers can have its header after a chunk.
static bool find_header(struct bytes bytes, struct dump_header *ret)
{
    for (; bytes.size >= DUMP_HEADER_SIZE; bytes = bytes_from(bytes, 1))
        if (bytes.data[0] == (uint8_t)DUMP_MAGIC[0] &&
            dump_header_decode(bytes, ret) == DUMP_HEADER_VALID)
            return true;
    return false;
}

static const char *foreign_kind(struct bytes bytes)
{
    static const struct {
        const char *magic, *kind;
    } kinds[] = {
        {"\177ELF", " (it is an ELF binary)"},
        {"PERFILE2", " (it is perf's; use 'perf report')"},
        {"\x1f\x8b", " (it is compressed with gzip)"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t length = strlen(kinds[i].magic);
        if (bytes.size >= length && memcmp(bytes.data, kinds[i].magic, length) == 0)
            return kinds[i].kind;
    }
    return "";
}

static bool read_header(struct dump_file *file, struct error *err)
{
    const char *path = file->path;
    // A follower opens every file again at each refresh, so a good header is read alone.
    uint8_t header[DUMP_HEADER_SIZE];
    if (file_read_at(file->fd, header, sizeof header, 0) == sizeof header &&
        dump_header_decode((struct bytes){header, sizeof header}, &file->header) ==
            DUMP_HEADER_VALID)
        return true;
    fill_window(file, file->size < DUMP_HEADER_SIZE ? file->size : DUMP_HEADER_SIZE);
    struct bytes start = {file->window, file->window_size};
    if (file->read_errno)
        return error_set(err, "%s: %s", path, strerror(file->read_errno));
    if (start.size == 0)
        return error_set(err, "%s: the file is empty", path);
    enum dump_header_status status = dump_header_decode(start, &file->header);
    if (status == DUMP_HEADER_VALID)
        return true;
    if (status == DUMP_HEADER_NEWER)
        return error_set(err,
                         "%s: format version %u is newer than this sampler, which reads version %d",
                         path, file->header.version, DUMP_VERSION);
    if (status == DUMP_HEADER_CUT)
        return error_set(err, "%s: the dump is cut short, at byte %zu of its header", path,
                         start.size);
    start = look_ahead(file, DUMP_HEADER_SIZE + CHUNK_HEADER_SIZE);
    if (!holds_chunk_header(start))
        return status == DUMP_HEADER_DAMAGED
                   ? error_set(err, "%s: the dump's header is damaged, and no data follows", path)
                   : error_set(err, "%s: not a Sampler dump%s", path, foreign_kind(start));
    file->header_is_lost = !find_header(start, &file->header);
    if (file->header_is_lost)
        file->header = (struct dump_header){.version = DUMP_VERSION};
    return true;
}

bool dump_file_open(struct dump_file *file, const char *path, struct error *err)
{
    struct stat status;
    int fd = file_open_regular(path, O_RDONLY, &status, err);
    if (fd < 0)
        return false;
    *file = (struct dump_file){
        .path = mem_strdup(path),
        .device = status.st_dev,
        .inode = status.st_ino,
        .size = (uint64_t)status.st_size,
        .fd = fd,
    };
    if (read_header(file, err)) {
        array_push(&file->parts, ((struct dump_part){.header = file->header}));
        return true;
    }
    dump_file_close(file);
    errno = EINVAL;
    return false;
}

static void add_range(struct byte_ranges *ranges, struct byte_range range)
{
    if (ranges->count && ranges->items[ranges->count - 1].end >= range.begin)
        ranges->items[ranges->count - 1].end = range.end;
    else
        array_push(ranges, range);
}

void dump_file_open_parts(struct dump_file *file, const struct dump_file *whole,
                          const struct part_numbers *numbers, bool with_packed)
{
    *file = (struct dump_file){
        .path = mem_strdup(whole->path),
        .device = whole->device,
        .inode = whole->inode,
        .header_is_lost = whole->header_is_lost,
        .size = whole->size,
        .fd = whole->fd < 0 ? -1 : fcntl(whole->fd, F_DUPFD_CLOEXEC, 0),
    };
    const struct dump_part *parts = whole->parts.items;
    file->header = parts[numbers->items[0]].header;
    array_push(&file->parts, ((struct dump_part){.header = file->header}));
    const struct byte_ranges *packed = &whole->packed;
    size_t next_packed = with_packed ? 0 : packed->count;
    for (size_t i = 0; i < numbers->count; i++) {
        size_t number = numbers->items[i];
        uint64_t begin = parts[number].offset;
        uint64_t end = number + 1 < whole->parts.count ? parts[number + 1].offset : whole->size;
        for (; next_packed < packed->count && packed->items[next_packed].begin < end; next_packed++)
            if (packed->items[next_packed].begin < begin)
                add_range(&file->wanted, packed->items[next_packed]);
        add_range(&file->wanted, (struct byte_range){begin, end});
    }
    for (; next_packed < packed->count; next_packed++)
        add_range(&file->wanted, packed->items[next_packed]);
}

static void drop_window(struct dump_file *file)
{
    free(file->window);
    file->window = NULL;
    file->window_offset = file->window_size = file->window_capacity = 0;
    file->payload = (struct cursor){0};
}

void dump_file_rest(struct dump_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
    drop_window(file);
}

void dump_file_close(struct dump_file *file)
{
    dump_file_rest(file);
    free(file->path);
    file->path = NULL;
    array_free(&file->parts);
    array_free(&file->packed);
    array_free(&file->wanted);
}

static void skip_damage(struct dump_file *file, bool is_another_chunk)
{
    file->damage.chunks += is_another_chunk || !file->is_in_damage;
    file->is_in_damage = true;
    file->damage.bytes++;
    file->offset++;
}

static bool may_begin_chunk(struct bytes bytes)
{
    size_t size = bytes.size < CHUNK_MAGIC_SIZE ? bytes.size : CHUNK_MAGIC_SIZE;
    return size == 0 || memcmp(bytes.data, CHUNK_MAGIC, size) == 0;
}

enum chunk_state {
    CHUNK_WHOLE,
    CHUNK_UNFINISHED,
    CHUNK_DAMAGED,
};

// A writer that died in mid-write leaves a short chunk with the next one inside it. Looking for
// that before summing keeps a file full of false headers from taking quadratic time.
static enum chunk_state check_chunk(struct dump_file *file, const struct chunk_header *header,
                                    struct bytes *payload)
{
    size_t size = CHUNK_HEADER_SIZE + header->payload_size;
    struct bytes chunk = look_ahead(file, size);
    if (chunk.size < CHUNK_HEADER_SIZE)
        return CHUNK_UNFINISHED;
    if (chunk.size < size)
        return holds_chunk_header(bytes_from(chunk, 1)) ? CHUNK_DAMAGED : CHUNK_UNFINISHED;
    *payload = (struct bytes){chunk.data + CHUNK_HEADER_SIZE, header->payload_size};
    if (file->is_in_damage && holds_chunk_header(*payload))
        return CHUNK_DAMAGED;
    return libdeflate_crc32(0, payload->data, payload->size) == header->payload_checksum
               ? CHUNK_WHOLE
               : CHUNK_DAMAGED;
}

static void skip_unwanted(struct dump_file *file)
{
    const struct byte_ranges *wanted = &file->wanted;
    while (file->next_wanted < wanted->count &&
           wanted->items[file->next_wanted].end <= file->offset)
        file->next_wanted++;
    if (file->next_wanted == wanted->count)
        file->offset = file->size;
    else if (file->offset < wanted->items[file->next_wanted].begin)
        file->offset = wanted->items[file->next_wanted].begin;
}

// A run repeats its own header when its file was truncated under it.
static void pass_header(struct dump_file *file, const struct dump_header *header)
{
    if (!file->header_is_lost && header->run_id != dump_file_run(file)->run_id) {
        array_push(&file->parts, ((struct dump_part){.header = *header, .offset = file->offset}));
        file->is_in_damage = false;
    }
    file->offset += DUMP_HEADER_SIZE;
}

static bool next_chunk(struct dump_file *file)
{
    while (!file->is_gone) {
        if (file->wanted.count)
            skip_unwanted(file);
        struct bytes ahead = look_ahead(file, DUMP_HEADER_SIZE), payload;
        struct chunk_header chunk;
        struct dump_header header;
        if (ahead.size < CHUNK_HEADER_SIZE && may_begin_chunk(ahead))
            break;
        if (ahead.size >= CHUNK_HEADER_SIZE && chunk_header_decode(ahead.data, &chunk)) {
            enum chunk_state state = check_chunk(file, &chunk, &payload);
            if (state == CHUNK_UNFINISHED)
                break;
            if (state == CHUNK_DAMAGED) {
                skip_damage(file, true);
                continue;
            }
            file->is_in_damage = false;
            file->chunk_offset = file->offset;
            file->offset += CHUNK_HEADER_SIZE + payload.size;
            file->image_id = chunk.image_id;
            file->payload = cursor_over(payload);
            return true;
        }
        if (ahead.data[0] == (uint8_t)DUMP_MAGIC[0] &&
            dump_header_decode(ahead, &header) == DUMP_HEADER_VALID)
            pass_header(file, &header);
        else
            skip_damage(file, false);
    }
    file->tail_bytes = file->size - file->offset;
    drop_window(file);
    return false;
}

static void note_record(struct dump_file *file, const struct record *record)
{
    struct dump_part *part = &file->parts.items[file->parts.count - 1];
    if (record->type == RECORD_COMMAND) {
        part->has_command = true;
        part->command = record->command;
    } else if (record->type >= RECORD_FIRST_PACKED && file->image_id == 0) {
        add_range(&file->packed, (struct byte_range){file->chunk_offset, file->offset});
    }
}

bool dump_file_next(struct dump_file *file, struct record *ret)
{
    while (!record_decode(&file->payload, ret)) {
        file->damage.chunks += file->payload.failed;
        if (!next_chunk(file))
            return false;
    }
    note_record(file, ret);
    return true;
}

// Also takes in the control word.
static bool is_same_dump(struct dump_file *file, uint64_t size)
{
    uint8_t bytes[DUMP_HEADER_SIZE];
    struct dump_header header;
    if (size < file->size)
        return false;
    if (file_read_at(file->fd, bytes, sizeof bytes, 0) != sizeof bytes ||
        dump_header_decode((struct bytes){bytes, sizeof bytes}, &header) != DUMP_HEADER_VALID)
        return true;
    file->header.control = header.control;
    return header.file_id == file->header.file_id;
}

bool dump_file_refresh(struct dump_file *file)
{
    struct stat status;
    if (file->wanted.count)
        return true;
    if (!file->is_gone && reopen(file) && fstat(file->fd, &status) == 0 &&
        is_same_dump(file, (uint64_t)status.st_size)) {
        file->size = (uint64_t)status.st_size;
        return true;
    }
    file->is_gone = true;
    file->size = file->offset;
    dump_file_rest(file);
    return false;
}

void dump_file_rewind(struct dump_file *file)
{
    drop_window(file);
    file->offset = file->tail_bytes = 0;
    file->parts.count = 1;
    file->packed.count = file->next_wanted = 0;
    file->damage = (struct dump_damage){0};
    file->is_in_damage = false;
}

bool dump_file_is_spent(const struct dump_file *file)
{
    struct stat status;
    return file->fd >= 0 && fstat(file->fd, &status) == 0 && status.st_nlink == 0 &&
           (uint64_t)status.st_size == file->offset + file->tail_bytes;
}

bool dump_file_is_locked(struct dump_file *file)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    bool was_resting = file->fd < 0;
    bool is_locked = !file->is_gone && reopen(file) && fcntl(file->fd, F_OFD_GETLK, &lock) == 0 &&
                     lock.l_type != F_UNLCK;
    if (was_resting)
        dump_file_rest(file);
    return is_locked;
}

bool dump_file_opens(const char *path)
{
    struct dump_file file;
    struct error ignored;
    if (!dump_file_open(&file, path, &ignored))
        return false;
    dump_file_close(&file);
    return true;
}
