// Reads one dump file in order, in bounded memory. Only whole chunks with a good checksum are
// handed out; everything else is skipped and counted. Reading ends where the file did when it
// was opened or last refreshed.
//
// A header with another run id, between two chunks, begins the part of a run that was appended.
#ifndef DUMP_FILE_H
#define DUMP_FILE_H

#include "base/array.h"
#include "base/error.h"
#include "format/container.h"
#include "format/records.h"

#include <sys/types.h>

struct dump_damage {
    uint64_t chunks; // stretches of bytes that were skipped, and chunks with malformed records
    uint64_t bytes;
};

struct dump_part {
    struct dump_header header;
    uint64_t offset;
    bool has_command;
    struct command_record command;
};

// Indexes into a file's parts, in rising order.
struct part_numbers {
    size_t *items;
    size_t count, capacity;
};

struct byte_range {
    uint64_t begin, end;
};

struct byte_ranges {
    struct byte_range *items;
    size_t count, capacity;
};

struct dump_file {
    char *path;
    dev_t device;
    ino_t inode;
    struct dump_header header; // the first; zeroed but for the version, if header_is_lost
    bool header_is_lost;
    struct dump_damage damage;
    uint64_t size;
    uint64_t offset;     // of the next chunk
    uint64_t tail_bytes; // at the end: the start of a chunk that is cut, or still being written
    uint64_t image_id;   // of the last record's chunk
    bool is_gone;        // started over or lost, as a refresh found
    int read_errno;      // not 0 if reading ended with an error
    // Those that reading has met, so never none.
    ARRAY(struct dump_part) parts;

    // The rest is private.
    struct byte_ranges packed; // the chunks with packed names that reading has met
    struct byte_ranges wanted; // all that is to be read; empty for the whole file
    size_t next_wanted;
    uint64_t chunk_offset;
    int fd;
    uint8_t *window;
    size_t window_size, window_capacity;
    uint64_t window_offset;
    bool is_in_damage;
    struct cursor payload;
};

// The message names the file and the cause: missing, empty, foreign, cut short, or too new.
bool dump_file_open(struct dump_file *file, const char *path, struct error *err);
// Opens `whole` again, which was read to its end, to read only some parts: at least one. They may
// need the packed names of the others, since packing stores each only once; `with_packed` adds
// those.
void dump_file_open_parts(struct dump_file *file, const struct dump_file *whole,
                          const struct part_numbers *numbers, bool with_packed);
void dump_file_close(struct dump_file *file);
// Whether dump_file_open() would succeed.
bool dump_file_opens(const char *path);

// The header of the run that the last record belongs to. Packed names belong to none.
static inline const struct dump_header *dump_file_run(const struct dump_file *file)
{
    return &file->parts.items[file->parts.count - 1].header;
}

// False at the end. The record's bytes last until the next call.
bool dump_file_next(struct dump_file *file, struct record *ret);
// Takes in what has been appended. False, for good, once the file was started over or lost.
bool dump_file_refresh(struct dump_file *file);
// Starts again, to read the same records as before and no more.
void dump_file_rewind(struct dump_file *file);
// Gives back the descriptor and the buffer; reading on takes them again. For sets of many files.
void dump_file_rest(struct dump_file *file);
// Whether it has been deleted and read to its end, so that only its descriptor keeps it on disk.
bool dump_file_is_spent(const struct dump_file *file);
// Whether a process of its run holds the writers' lock.
bool dump_file_is_locked(struct dump_file *file);

#endif
