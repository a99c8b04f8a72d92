// Paths in a dump are untrusted. A FIFO or a device could hang or act when opened, so only regular
// files are.
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/buffer.h"

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

// A close-on-exec descriptor, or -1 with errno set and "PATH: cause" in `err`. `flags` are those of
// open(), without O_CREAT. `info` and `err` may be NULL.
int file_open_regular(const char *path, int flags, struct stat *info, struct error *err);
// Appends a regular file's content, unless it is longer than `limit`.
bool file_read_whole(const char *path, size_t limit, struct buffer *out, struct error *err);
// Fewer bytes than `size` only at the end of the file; -1 and errno on failure.
ssize_t file_read_at(int fd, void *data, size_t size, uint64_t offset);
// False and errno on failure.
bool file_write_all(int fd, const void *data, size_t size);

// What follows the last slash.
const char *path_base_name(const char *path);
// What follows the slash before that.
const char *path_last_two_parts(const char *path);
// What precedes the last, or "."; to be freed.
char *path_directory(const char *path);

#endif
