// Reads from an ELF file which loader will run it. Signal-safe. The file is untrusted.
#ifndef LIFECYCLE_LINKAGE_H
#define LIFECYCLE_LINKAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FILE_WINDOW_SIZE = 1024
};

// One read usually brings all that is needed of a file's beginning.
struct file_window {
    int fd;
    uint64_t offset;
    size_t size;
    char bytes[FILE_WINDOW_SIZE];
};

enum linkage {
    LINKAGE_NOT_A_PROGRAM,
    LINKAGE_OTHER_CPU, // or word size
    LINKAGE_STATIC,
    LINKAGE_DYNAMIC,
    LINKAGE_WITHOUT_LIBC, // has a loader, but needs no library
    LINKAGE_GLIBC_LOADER, // is a loader itself
    LINKAGE_OTHER_LOADER,
};

// Moves the window to `offset` and fills it, as far as the file goes.
void file_window_move(struct file_window *window, uint64_t offset);
// `loader` receives the path of the loader, or "" if the file names none.
enum linkage linkage_of(struct file_window *window, char *loader, size_t loader_size);

#endif
