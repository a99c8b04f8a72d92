// Reads the small files of /proc and /sys. Signal-safe. Opens a descriptor for a moment, so call it
// only where the host cannot see that: see descriptors.h.
#ifndef OS_KERNEL_FILE_H
#define OS_KERNEL_FILE_H

#include <stddef.h>
#include <stdint.h>

// Fills `ret` with the text, less its last character. Returns its length with that character, which
// is a newline unless the text was too long, or a negative errno.
long kernel_file_read(const char *path, char *ret, size_t size);
// For a file of any length. A long line is cut.
void kernel_file_each_line(const char *path, void (*take)(const char *line, void *),
                           void *argument);
// What follows `prefix` in the first line that starts with it, or NULL.
const char *kernel_file_line(const char *text, const char *prefix);

#endif
