#include "output/claim.h"

#include "os/clock.h"
#include "os/signals.h"
#include "os/text.h"
#include "output/siblings.h"

#include <limits.h>
#include <unistd.h>

enum {
    MAX_ATTEMPTS = 8,
    BRIEF_RUN_MAX_SIZE = 4096,
    OPEN_FLAGS = O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK,
    TRY_AGAIN = -EAGAIN,
};

// Writers share a lock on the first byte, and whoever would start the file over must have it alone.
// A filesystem without locks gives no protection, but still gets its dump.
static bool lock_file(int fd, short type)
{
    struct flock lock = {.l_type = type, .l_len = 1};
    long result = sys(fcntl, fd, F_OFD_SETLK, &lock);
    return result != -EAGAIN && result != -EACCES;
}

static enum dump_header_status read_header(int fd, struct dump_header *ret)
{
    uint8_t bytes[DUMP_HEADER_SIZE];
    long size = sys(pread64, fd, bytes, sizeof bytes, 0);
    if (size < 0)
        return DUMP_HEADER_FOREIGN;
    // A file that was emptied between a look at its header and a write starts with a chunk.
    struct chunk_header chunk;
    if (size >= CHUNK_HEADER_SIZE && chunk_header_decode(bytes, &chunk))
        size = 0;
    return dump_header_decode((struct bytes){bytes, (size_t)size}, ret);
}

static int open_regular(const char *path, int flags)
{
    // Merely opening a device or a FIFO can have effects.
    struct stat status;
    int error = sys_stat(path, AT_SYMLINK_NOFOLLOW, &status);
    if (error)
        return error;
    if (!S_ISREG(status.st_mode))
        return S_ISLNK(status.st_mode) ? CLAIM_FOREIGN : CLAIM_NOT_A_FILE;
    return sys_open(path, flags);
}

static enum dump_header_status inspect(const char *path, struct dump_header *ret)
{
    int fd = open_regular(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return fd == -ENOENT ? DUMP_HEADER_CUT : DUMP_HEADER_FOREIGN;
    enum dump_header_status status = read_header(fd, ret);
    sys(close, fd);
    return status;
}

bool claim_read_header(const char *path, struct dump_header *ret)
{
    return inspect(path, ret) == DUMP_HEADER_VALID;
}

int claim_append(struct open_dump *dump, const uint8_t *data, size_t size)
{
    if ((uint64_t)dump->status.st_size + size > sys_limit(RLIMIT_FSIZE).rlim_cur)
        return -EFBIG;
    long written = signals_quiet_write(dump->fd, data, size);
    if (written < 0)
        return (int)written;
    dump->status.st_size += written;
    return (size_t)written == size ? 0 : -ENOSPC;
}

static int write_header(struct open_dump *dump, struct dump_header header, uint64_t file_id)
{
    uint8_t bytes[DUMP_HEADER_SIZE];
    header.file_id = file_id;
    dump_header_encode(&header, bytes);
    if (dump->status.st_size && sys(ftruncate, dump->fd, 0) == 0)
        dump->status.st_size = 0;
    return claim_append(dump, bytes, sizeof bytes);
}

// Another process of the run may write a header at the same moment; the first one counts.
int claim_refresh(struct open_dump *dump, const struct dump_header *fresh)
{
    dump->is_new = false;
    enum dump_header_status status = read_header(dump->fd, &dump->header);
    if (status == DUMP_HEADER_CUT) {
        uint64_t file_id = random_seed();
        int error = write_header(dump, *fresh, file_id);
        if (error)
            return error;
        status = read_header(dump->fd, &dump->header);
        dump->is_new = dump->header.file_id == file_id;
    }
    if (status == DUMP_HEADER_FOREIGN)
        return CLAIM_FOREIGN;
    return status == DUMP_HEADER_VALID && dump->header.run_id == fresh->run_id ? 0 : CLAIM_BUSY;
}

static bool was_brief(const struct open_dump *dump)
{
    uint64_t lasted = excess_u64(timespec_ns(dump->status.st_mtim), dump->header.start_realtime_ns);
    return dump->header.run_id && lasted < DUMP_BRIEF_RUN_NS &&
           dump->status.st_size < BRIEF_RUN_MAX_SIZE && !(dump->header.flags & DUMP_ROTATION_ROOT);
}

// A line of the kernel's list ends in "MAJOR:MINOR:INODE FIRST LAST". The device is left out,
// as btrfs and overlayfs show another one there than to stat().
static bool is_listed_as_locked(const char *path)
{
    struct stat status;
    char wanted[32], text[512] = "";
    int fd = sys_stat(path, AT_SYMLINK_NOFOLLOW, &status) ? -1 : sys_open("/proc/locks", O_RDONLY);
    if (fd < 0)
        return false;
    text_format(wanted, sizeof wanted, ":%lu 0 0\n", (unsigned long)status.st_ino);
    const char *next = wanted;
    for (long size; *next && (size = sys(read, fd, text, sizeof text)) > 0;)
        for (long i = 0; i < size && *next; i++)
            next = text[i] == *next ? next + 1 : wanted + (text[i] == *wanted);
    sys(close, fd);
    return !*next;
}

static bool is_locked(const char *path)
{
    struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
    int fd = open_regular(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return fd == -EACCES && is_listed_as_locked(path);
    bool is_held = sys(fcntl, fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    sys(close, fd);
    return is_held;
}

// A run goes on in PATH.uid-N when it execs as another user, who cannot lock PATH itself.
struct other_users {
    const char *path;
    uint64_t run_id;
    bool took_part, are_writing;
};

static void look_at_other_user(const char *suffix, void *argument)
{
    struct other_users *others = argument;
    struct dump_header header;
    char path[PATH_MAX];
    if (!text_format(path, sizeof path, "%s%s", others->path, suffix) ||
        !text_skip(&suffix, ".uid-"))
        return;
    others->took_part |= !claim_read_header(path, &header) || header.run_id == others->run_id;
    others->are_writing |= is_locked(path);
}

static int displace(const struct open_dump *dump, const char *path, const char *old_path)
{
    struct dump_header old_header;
    enum dump_header_status old = inspect(old_path, &old_header);
    struct other_users others = {.path = path, .run_id = dump->header.run_id};
    siblings_visit(path, look_at_other_user, &others);
    if (old == DUMP_HEADER_FOREIGN || others.are_writing)
        return CLAIM_BUSY;
    long result;
    if (old != DUMP_HEADER_CUT && was_brief(dump) && !others.took_part) {
        result = sys(unlinkat, AT_FDCWD, path, 0);
    } else {
        // Renaming over a file would make ext4 write out the data first, at once.
        sys(unlinkat, AT_FDCWD, old_path, 0);
        result = sys(renameat, AT_FDCWD, path, AT_FDCWD, old_path);
    }
    return result < 0 ? (int)result : TRY_AGAIN;
}

static bool is_at(const char *path, const struct stat *status)
{
    struct stat named;
    return sys_stat(path, AT_SYMLINK_NOFOLLOW, &named) == 0 &&
           is_same_file(identity_of(status), &named);
}

static int take(const char *path, const char *old_path, const struct dump_header *fresh,
                struct open_dump *dump)
{
    bool is_alone = old_path && lock_file(dump->fd, F_WRLCK);
    if (sys_fstat(dump->fd, &dump->status) < 0 || !S_ISREG(dump->status.st_mode))
        return CLAIM_NOT_A_FILE;
    if (is_alone && !is_at(path, &dump->status))
        return TRY_AGAIN;
    enum dump_header_status status = read_header(dump->fd, &dump->header);
    bool is_ours = status == DUMP_HEADER_VALID && dump->header.run_id == fresh->run_id;
    if (status == DUMP_HEADER_FOREIGN)
        return CLAIM_FOREIGN;
    bool holds_chunks = old_path && dump->status.st_size >= DUMP_HEADER_SIZE;
    if (status == DUMP_HEADER_CUT && !holds_chunks) {
        // An empty file, as from mktemp, is taken over if nobody else can get at it.
        if (dump->status.st_uid != (uid_t)sys(geteuid) || dump->status.st_nlink != 1)
            return -EACCES;
        if (old_path && !is_alone)
            return CLAIM_BUSY;
        if (dump->status.st_mode & 077)
            sys(fchmod, dump->fd, 0600);
    } else if (!is_ours) {
        return is_alone ? displace(dump, path, old_path) : CLAIM_BUSY;
    }
    int error = is_ours ? 0 : claim_refresh(dump, fresh);
    // Another run holds the lock alone only for the moment that it takes to look.
    struct timespec moment = timespec_of(100 * MICROSECOND);
    for (int i = 0; !error && !lock_file(dump->fd, F_RDLCK) && i < MAX_ATTEMPTS; i++)
        sys(nanosleep, &moment);
    return error;
}

int claim_dump(const char *path, const char *old_path, const struct dump_header *fresh,
               struct open_dump *ret)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        *ret = (struct open_dump){.fd = open_regular(path, OPEN_FLAGS)};
        bool creates = ret->fd == -ENOENT;
        if (creates) {
            ret->fd = sys_open(path, OPEN_FLAGS | O_CREAT | O_EXCL);
            if (ret->fd == -EEXIST)
                continue;
        }
        if (ret->fd < 0)
            return ret->fd;
        int error = take(path, old_path, fresh, ret);
        // Without its header, the file could never be known as this run's, to be deleted later.
        if (creates && (error == -ENOSPC || error == -EDQUOT || error == -EFBIG))
            sys(unlinkat, AT_FDCWD, path, 0);
        if (error)
            sys(close, ret->fd);
        if (error != TRY_AGAIN)
            return error;
    }
    return CLAIM_BUSY;
}

const char *claim_failure_text(int failure)
{
    if (failure == CLAIM_BUSY)
        return "another run is using it";
    if (failure == CLAIM_FOREIGN)
        return "it is a link, or a file that is not a dump";
    return failure == CLAIM_NOT_A_FILE ? "it is not a regular file" : text_of_error(failure);
}
