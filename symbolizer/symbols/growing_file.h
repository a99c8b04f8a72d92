// Follows a text file that another process writes, and hands out each whole line once. A file that
// was replaced, cut or written over is read again from its start. A zeroed one has read nothing.
#ifndef SYMBOLS_GROWING_FILE_H
#define SYMBOLS_GROWING_FILE_H

#include "base/buffer.h"

#include <stdint.h>
#include <sys/stat.h>

enum {
    GROWING_FILE_WITNESS_SIZE = 256
};

struct growing_file {
    struct stat info; // at the last reading
    uint64_t offset;
    uint32_t edition;         // counts the times that it was read from its start
    struct buffer unfinished; // a last line without its newline is still being written
    // The first and the last bytes that were read. Growth leaves them as they are.
    char head[GROWING_FILE_WITNESS_SIZE], tail[GROWING_FILE_WITNESS_SIZE];
};

// Whether a file of which stat() says `info` is just as it was when it was last read.
bool growing_file_is_unchanged(const struct growing_file *file, const struct stat *info);
// `info` is that of `fd`. A line comes without its newline, and `take` may change it. False and
// errno on failure.
bool growing_file_read(struct growing_file *file, int fd, const struct stat *info,
                       void (*take)(void *context, char *line), void *context);
// Leaves it as if it had read nothing.
void growing_file_free(struct growing_file *file);

#endif
