#include "attach/sink.h"

#include "base/array.h"
#include "base/file.h"
#include "config/values.h"
#include "dump/clock.h"
#include "dump/file.h"
#include "dump/names.h"
#include "format/records.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define OPEN_FLAGS (O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

struct sink {
    char *path;
    int root;
    struct dump_header header;
    uint64_t rotate_ns, keep, first_sequence;
    ARRAY(uint32_t) sequences; // of the rotated files that it has made and kept, in rising order
};

// Writers share a lock on the first byte.
static bool lock(int fd, short type)
{
    struct flock first_byte = {.l_type = type, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &first_byte) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool sink_check(const char *path, struct error *err)
{
    struct stat status;
    int fd = open(path, OPEN_FLAGS);
    if (fd < 0)
        return errno == ENOENT || error_set_errno(err, "cannot write %s", path);
    bool is_free = lock(fd, F_WRLCK), is_empty = fstat(fd, &status) == 0 && !status.st_size;
    close(fd);
    if (!is_free)
        return error_set(err, "another run is writing %s; choose another name with -o", path);
    char *old = mem_printf("%s.old", path);
    bool can_move =
        is_empty || lstat(old, &status) != 0 || !status.st_size || dump_file_opens(old) ||
        error_set(
            err,
            "%s is not a Sampler dump, so %s cannot be moved there; choose another name with -o",
            old, path);
    free(old);
    return can_move;
}

void sink_hand_over(int fd)
{
    const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
    uint64_t uid, gid;
    if (geteuid() == 0 && user && group && parse_count(user, &uid) && parse_count(group, &gid) &&
        fchown(fd, (uid_t)uid, (gid_t)gid) != 0)
        print_warning("the dump stays root's: %s", strerror(errno));
}

static bool write_header(int fd, struct dump_header header)
{
    uint8_t bytes[DUMP_HEADER_SIZE];
    header.file_id = header.run_id + header.sequence + header.first_pid;
    dump_header_encode(&header, bytes);
    return file_write_all(fd, bytes, sizeof bytes);
}

static int create(const char *path, const struct dump_header *header)
{
    int fd = open(path, OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return -1;
    sink_hand_over(fd);
    if (lock(fd, F_RDLCK) && write_header(fd, *header))
        return fd;
    int cause = errno;
    unlink(path);
    close(fd);
    errno = cause;
    return -1;
}

// An empty file, as from mktemp, holds no run to keep.
static int create_root(const char *path, const struct dump_header *header)
{
    struct stat status;
    if (lstat(path, &status) == 0) {
        char *old = mem_printf("%s.old", path);
        int result = status.st_size ? rename(path, old) : unlink(path);
        free(old);
        if (result != 0)
            return -1;
    }
    return create(path, header);
}

struct sink *sink_open(const char *path, const struct dump_header *header,
                       const struct config *config, uint64_t first_sequence, struct error *err)
{
    struct dump_header root_header = *header;
    root_header.flags = config->rotate_ns ? DUMP_ROTATION_ROOT : 0;
    if (!sink_check(path, err))
        return NULL;
    int root = create_root(path, &root_header);
    if (root < 0) {
        error_set_errno(err, "cannot write %s", path);
        return NULL;
    }
    struct sink *sink = mem_alloc(1, sizeof *sink);
    *sink = (struct sink){mem_strdup(path), root,           *header, config->rotate_ns,
                          config->keep,     first_sequence, {0}};
    return sink;
}

uint64_t sink_first_sequence(const char *path)
{
    struct sibling_index index = {0};
    struct path_list siblings = sibling_index_find(&index, path);
    uint64_t last = 0;
    for (size_t i = 0; i < siblings.count; i++) {
        uint64_t number = strtoull(
            path_base_name(siblings.items[i]) + strlen(path_base_name(path)) + 1, NULL, 10);
        last = number > last && number < INT32_MAX ? number : last;
    }
    sibling_index_free(&index);
    return last + 1;
}

static char *rotated_path(const struct sink *sink, uint32_t sequence)
{
    return mem_printf("%s.%06u", sink->path, sequence);
}

static void prune(struct sink *sink)
{
    if (!sink->keep || sink->sequences.count <= sink->keep)
        return;
    char *oldest = rotated_path(sink, sink->sequences.items[0]);
    unlink(oldest);
    free(oldest);
    memmove(sink->sequences.items, sink->sequences.items + 1,
            --sink->sequences.count * sizeof(uint32_t));
}

static int compare_sequences(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int open_rotated(struct sink *sink, const char *path, uint32_t sequence)
{
    bool is_made =
        sink->sequences.count && bsearch(&sequence, sink->sequences.items, sink->sequences.count,
                                         sizeof sequence, compare_sequences);
    int fd = is_made ? open(path, OPEN_FLAGS) : -1;
    if (is_made && (fd >= 0 || errno != ENOENT))
        return fd;
    struct dump_header header = sink->header;
    header.sequence = sequence;
    header.end_realtime_ns =
        header.start_realtime_ns + (sequence - sink->first_sequence + 1) * sink->rotate_ns;
    fd = create(path, &header);
    if (fd >= 0 && !is_made) {
        array_push(&sink->sequences, sequence);
        array_sort(&sink->sequences, compare_sequences);
        prune(sink);
    }
    return fd;
}

static uint32_t present_sequence(const struct sink *sink)
{
    return (uint32_t)(sink->first_sequence +
                      (dump_clock_now_ns() - sink->header.start_monotonic_ns) / sink->rotate_ns);
}

bool sink_write(struct sink *sink, uint32_t sequence, struct bytes chunks, struct error *err)
{
    if (!sink->rotate_ns)
        return file_write_all(sink->root, chunks.data, chunks.size) ||
               error_set_errno(err, "cannot write %s", sink->path);
    // The process is not trusted to name files.
    if (sequence < sink->first_sequence || sequence > present_sequence(sink) + 1)
        sequence = present_sequence(sink);
    char *path = rotated_path(sink, sequence);
    int fd = open_rotated(sink, path, sequence);
    bool is_written = (fd >= 0 && file_write_all(fd, chunks.data, chunks.size)) ||
                      error_set_errno(err, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    free(path);
    return is_written;
}

bool sink_warn(struct sink *sink, const char *text, struct error *err)
{
    struct record record = {.type = RECORD_WARNING, .warning = {bytes_of_text(text)}};
    size_t size = record_size(&record);
    uint8_t *chunk = mem_alloc(CHUNK_HEADER_SIZE + size, 1);
    record_encode(&(struct writer){.data = chunk + CHUNK_HEADER_SIZE, .size = size}, &record);
    chunk_seal(chunk, (uint32_t)size, 0);
    bool is_written = file_write_all(sink->root, chunk, CHUNK_HEADER_SIZE + size) ||
                      error_set_errno(err, "cannot write %s", sink->path);
    free(chunk);
    return is_written;
}

uint64_t sink_control_word(const struct sink *sink)
{
    uint64_t word;
    return file_read_at(sink->root, &word, sizeof word, DUMP_CONTROL_OFFSET) == sizeof word ? word
                                                                                            : 0;
}

bool sink_is_deleted(const struct sink *sink)
{
    struct stat status;
    return fstat(sink->root, &status) == 0 &&
           (!status.st_nlink || status.st_size < DUMP_HEADER_SIZE);
}

void sink_close(struct sink *sink)
{
    close(sink->root);
    array_free(&sink->sequences);
    free(sink->path);
    free(sink);
}
