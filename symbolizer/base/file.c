#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int refuse(const char *path, int code, const char *cause, struct error *err)
{
    if (err)
        error_set(err, "%s: %s", path, cause ? cause : strerror(code));
    errno = code;
    return -1;
}

static int refuse_type(const char *path, mode_t mode, struct error *err)
{
    if (S_ISDIR(mode))
        return refuse(path, EISDIR, NULL, err);
    return refuse(path, EINVAL, S_ISLNK(mode) ? "is a symbolic link" : "not a regular file", err);
}

int file_open_regular(const char *path, int flags, struct stat *info, struct error *err)
{
    struct stat status;
    if (fstatat(AT_FDCWD, path, &status, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0) != 0)
        return refuse(path, errno, NULL, err);
    if (!S_ISREG(status.st_mode))
        return refuse_type(path, status.st_mode, err);
    // The path may have become something else since, hence O_NONBLOCK and the second look.
    int fd = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return refuse(path, errno, NULL, err);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        return refuse_type(path, status.st_mode, err);
    }
    if (info)
        *info = status;
    return fd;
}

static bool append_content(int fd, const char *path, size_t limit, struct buffer *out,
                           struct error *err)
{
    char block[16 << 10];
    for (uint64_t offset = 0;;) {
        ssize_t size = file_read_at(fd, block, sizeof block, offset);
        if (size < 0)
            return error_set_errno(err, "%s", path);
        offset += (size_t)size;
        if (offset > limit)
            return error_set(err, "%s: larger than %zu bytes", path, limit);
        buffer_append(out, block, (size_t)size);
        if ((size_t)size < sizeof block)
            return true;
    }
}

bool file_read_whole(const char *path, size_t limit, struct buffer *out, struct error *err)
{
    int fd = file_open_regular(path, O_RDONLY, NULL, err);
    if (fd < 0)
        return false;
    bool done = append_content(fd, path, limit, out, err);
    close(fd);
    return done;
}

ssize_t file_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (count == 0)
            break;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

bool file_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)data + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_last_two_parts(const char *path)
{
    const char *base = path_base_name(path);
    const char *slash = base > path ? memrchr(path, '/', (size_t)(base - 1 - path)) : NULL;
    return slash ? slash + 1 : path;
}

char *path_directory(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return mem_strdup(".");
    return mem_strndup(path, slash == path ? 1 : (size_t)(slash - path));
}
