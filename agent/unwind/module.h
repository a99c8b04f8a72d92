// Describes one loaded ELF object. All its memory is read through peek(), since another thread may
// be unloading it. Signal-safe, in shelter.
#ifndef UNWIND_MODULE_H
#define UNWIND_MODULE_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MODULE_MAX_SEGMENTS = 6,
    MODULE_MAX_BUILD_ID = 32,
};

struct range {
    uintptr_t start, end;
};

static inline bool range_holds(struct range range, uintptr_t address, size_t size)
{
    return address >= range.start && address <= range.end && size <= range.end - address;
}

struct module_layout {
    uintptr_t bias;
    struct range whole, code;
    struct range readable[MODULE_MAX_SEGMENTS];
    uintptr_t eh_frame_header;
    bool is_go; // has frame pointers, switches stacks and makes up return addresses
    uint8_t build_id_size;
    uint8_t build_id[MODULE_MAX_BUILD_ID];
};

struct module {
    atomic_bool is_complete;
    bool is_permanent;        // loaded with the program, so never unloaded
    atomic_bool is_used;      // a recorded frame refers to it
    atomic_bool is_allocator; // what it maps is part of the heap
    bool is_announced;        // the dump describes it; under the store lock
    unsigned flags;           // enum module_flag
    _Atomic uintptr_t link_map;
    _Atomic uint64_t checked_at; // the count of unloads when it was last seen to be loaded
    struct module_layout layout;
    const struct built_index *_Atomic built_index; // see table_index.h
    uint64_t file_size, file_mtime_ns;
    const char *path;
};

// Finds the program headers from the ELF header at `address`.
bool module_find_segments(uintptr_t address, uintptr_t *segments, size_t *count);
bool module_read_layout(uintptr_t bias, uintptr_t segments, size_t count,
                        struct module_layout *ret);
// Makes `path`, the loader's name for the module, absolute, and fills in the file's size and time.
void module_locate_file(struct module *module, char path[PATH_MAX]);
// How many bytes from `address` on can be read directly while the module stays loaded.
size_t module_readable_size(const struct module *module, uintptr_t address);
// Takes off what the kernel adds to the path of a deleted file, and says whether that was there.
bool module_cut_deleted_suffix(char *path);

#endif
