#include "dump/append.h"

#include "base/file.h"
#include "base/output.h"
#include "dump/set.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_COMMAND_RECORD = 128,
    APPENDERS_LOCK_BYTE = 2, // the agent locks the two before it
};

bool dump_append_command(const char *path, const struct command_record *command, struct error *err)
{
    uint8_t chunk[CHUNK_HEADER_SIZE + MAX_COMMAND_RECORD];
    struct writer w = {.data = chunk + CHUNK_HEADER_SIZE, .size = MAX_COMMAND_RECORD};
    record_encode(&w, &(struct record){.type = RECORD_COMMAND, .command = *command});
    chunk_seal(chunk, (uint32_t)w.offset, 0);
    int fd = file_open_regular(path, O_WRONLY | O_APPEND | O_NOFOLLOW, NULL, err);
    if (fd < 0)
        return false;
    bool written = file_write_all(fd, chunk, CHUNK_HEADER_SIZE + w.offset) ||
                   error_set_errno(err, "cannot append to %s", path);
    close(fd);
    return written;
}

static bool open_set(struct dump_set *set, const char *name, struct error *err)
{
    return dump_set_open(set, (char *[]){(char *)name}, 1, err);
}

static bool check_earlier_runs(struct dump_set *set, struct error *err)
{
    const struct dump_file *file = &set->files.items[0];
    if (file->header_is_lost)
        return error_set(err, "cannot append to %s: its header is damaged", file->path);
    if (file->header.sequence || file->header.flags & DUMP_ROTATION_ROOT)
        return error_set(err,
                         "cannot append to %s: it belongs to a rotating run; 'sampler pack -o' "
                         "makes one file of a whole run",
                         file->path);
    if (access(file->path, W_OK) != 0)
        return error_set_errno(err, "cannot append to %s", file->path);
    return !dump_set_is_running(set) ||
           error_set(err, "cannot append to %s: a run is still writing it", file->path);
}

// The set is empty if there are none. It is to be closed even after a failure.
static bool open_earlier_runs(struct dump_set *set, const char *name, struct error *err)
{
    *set = (struct dump_set){0};
    struct stat status;
    if (stat(name, &status) == 0 ? status.st_size == 0 : errno == ENOENT)
        return true;
    struct error cause;
    return open_set(set, name, &cause) ? check_earlier_runs(set, err)
                                       : error_set(err, "cannot append to %s", cause.message);
}

bool dump_can_take_run(const char *name, struct error *err)
{
    struct dump_set set;
    bool can = open_earlier_runs(&set, name, err);
    dump_set_close(&set);
    return can;
}

// Returns a descriptor that holds the lock, or -1. Whoever had the lock has replaced the file.
static int take_turn(const char *name, struct stat *ret, struct error *err)
{
    for (;;) {
        int fd = open(name, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
        if (fd < 0) {
            error_set_errno(err, "cannot append to %s", name);
            return -1;
        }
        // As for the agent, a filesystem without locks gives no protection but still gets its dump.
        struct flock lock = {.l_type = F_WRLCK, .l_start = APPENDERS_LOCK_BYTE, .l_len = 1};
        fcntl(fd, F_OFD_SETLKW, &lock);
        struct stat named;
        if (fstat(fd, ret) == 0 && lstat(name, &named) == 0 && named.st_ino == ret->st_ino)
            return fd;
        close(fd);
    }
}

// All but its header. Damage is copied too, so that the copy does not pass for whole.
static bool copy_chunks(const struct dump_file *file, FILE *out, struct error *err)
{
    int fd = file_open_regular(file->path, O_RDONLY, NULL, err);
    if (fd < 0)
        return false;
    uint8_t block[64 << 10];
    struct dump_header header;
    ssize_t count = file_read_at(fd, block, DUMP_HEADER_SIZE, 0);
    bool has_header =
        count == DUMP_HEADER_SIZE &&
        dump_header_decode((struct bytes){block, DUMP_HEADER_SIZE}, &header) == DUMP_HEADER_VALID;
    for (uint64_t at = has_header ? DUMP_HEADER_SIZE : 0; at < file->size && count > 0;
         at += (uint64_t)count) {
        uint64_t left = file->size - at;
        count = file_read_at(fd, block, left < sizeof block ? left : sizeof block, at);
        fwrite(block, 1, count > 0 ? (size_t)count : 0, out);
    }
    if (count <= 0)
        error_set(err, "%s: %s", file->path, count ? strerror(errno) : "the file has shrunk");
    close(fd);
    return count > 0;
}

// The side files come first, as they belong to the first of the runs in the main one.
static bool copy_set(const struct dump_set *set, FILE *out, struct error *err)
{
    if (set->files.count == 0)
        return true;
    struct dump_header header = set->files.items[0].header;
    // Under a new id, no side file that is left behind can count a second time.
    if (set->files.count > 1)
        header.run_id ^= header.file_id;
    uint8_t encoded[DUMP_HEADER_SIZE];
    dump_header_encode(&header, encoded);
    fwrite(encoded, 1, sizeof encoded, out);
    for (size_t i = 1; i <= set->files.count; i++)
        if (!copy_chunks(&set->files.items[i % set->files.count], out, err))
            return false;
    return true;
}

static bool write_joined(const char *name, const struct stat *status,
                         const struct dump_set *earlier, const struct dump_set *added,
                         struct error *err)
{
    struct output output;
    // To output_open(), "-" is no file.
    if (!output_open(&output, strcmp(name, "-") == 0 ? "./-" : name, err))
        return false;
    int fd = fileno(output.stream);
    if (earlier->files.count == 0)
        fchmod(fd, 0600); // a dump holds command lines
    if (fchown(fd, status->st_uid, status->st_gid) != 0 && status->st_uid != geteuid())
        print_warning("%s belonged to user %u, and now belongs to you", name, status->st_uid);
    if (copy_set(earlier, output.stream, err) && copy_set(added, output.stream, err) &&
        ((fflush(output.stream) == 0 && fsync(fd) == 0) ||
         error_set_errno(err, "cannot write %s", name)))
        return output_commit(&output, err);
    output_discard(&output);
    return false;
}

static void remove_files(const struct dump_set *set, size_t first)
{
    for (size_t i = first; i < set->files.count; i++)
        unlink(set->files.items[i].path);
}

bool dump_append_run(const char *name, const char *source, struct error *err)
{
    struct dump_set earlier = {0}, added;
    if (!open_set(&added, source, err))
        return false;
    struct stat status;
    int lock = take_turn(name, &status, err);
    bool done = lock >= 0 && open_earlier_runs(&earlier, name, err) &&
                write_joined(name, &status, &earlier, &added, err);
    if (done)
        remove_files(&earlier, 1);
    if (lock >= 0)
        close(lock);
    dump_set_close(&earlier);
    dump_set_close(&added);
    return done;
}

void dump_remove(const char *name)
{
    struct dump_set set;
    struct error ignored;
    if (open_set(&set, name, &ignored))
        remove_files(&set, 0);
    dump_set_close(&set);
}
