#include "symbols/growing_file.h"

#include "base/clock.h"
#include "base/file.h"

#include <string.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool growing_file_is_unchanged(const struct growing_file *file, const struct stat *info)
{
    return is_same_file(&file->info, info) && (uint64_t)info->st_size == file->offset &&
           timespec_ns(info->st_ctim) == timespec_ns(file->info.st_ctim);
}

static size_t witness_size(uint64_t size)
{
    return size < GROWING_FILE_WITNESS_SIZE ? size : GROWING_FILE_WITNESS_SIZE;
}

static bool still_holds(int fd, uint64_t offset, const char *expected, size_t size)
{
    char found[GROWING_FILE_WITNESS_SIZE];
    return file_read_at(fd, found, size, offset) == (ssize_t)size &&
           memcmp(found, expected, size) == 0;
}

// A file that was written to and has not grown was written over.
static bool is_continuation(const struct growing_file *file, int fd, const struct stat *info)
{
    size_t size = witness_size(file->offset);
    bool was_written = timespec_ns(info->st_mtim) != timespec_ns(file->info.st_mtim);
    return is_same_file(&file->info, info) &&
           (uint64_t)info->st_size >= file->offset + was_written &&
           still_holds(fd, 0, file->head, size) &&
           still_holds(fd, file->offset - size, file->tail + sizeof file->tail - size, size);
}

static void keep_witnesses(struct growing_file *file, const char *block, size_t size)
{
    if (file->offset < sizeof file->head) {
        size_t room = sizeof file->head - file->offset;
        memcpy(file->head + file->offset, block, size < room ? size : room);
    }
    size_t added = witness_size(size), kept = sizeof file->tail - added;
    memmove(file->tail, file->tail + added, kept);
    memcpy(file->tail + kept, block + size - added, added);
}

static void split_lines(struct buffer *line, const char *at, const char *end,
                        void (*take)(void *, char *), void *context)
{
    while (at < end) {
        // A writer that goes on at its old offset in a file that was cut leaves a hole.
        if (!*at && !line->size) {
            at++;
            continue;
        }
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        buffer_append(line, at, (size_t)((newline ? newline : end) - at));
        if (!newline)
            return;
        if (line->size)
            take(context, line->data);
        buffer_truncate(line, 0);
        at = newline + 1;
    }
}

bool growing_file_read(struct growing_file *file, int fd, const struct stat *info,
                       void (*take)(void *context, char *line), void *context)
{
    if (!is_continuation(file, fd, info)) {
        uint32_t edition = file->edition;
        growing_file_free(file);
        file->edition = edition + 1;
    }
    file->info = *info;
    char block[64 << 10];
    while (file->offset < (uint64_t)info->st_size) {
        uint64_t left = (uint64_t)info->st_size - file->offset;
        ssize_t size =
            file_read_at(fd, block, left < sizeof block ? left : sizeof block, file->offset);
        if (size <= 0)
            return size == 0;
        keep_witnesses(file, block, (size_t)size);
        split_lines(&file->unfinished, block, block + size, take, context);
        file->offset += (uint64_t)size;
    }
    return true;
}

void growing_file_free(struct growing_file *file)
{
    buffer_free(&file->unfinished);
    *file = (struct growing_file){0};
}
