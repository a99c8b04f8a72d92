// Since 2.41, glibc makes every system call that can be cancelled through three shared helpers, so
// that read, poll and nanosleep all end in the same frames. Profiles leave those out.
#ifndef SYMBOLS_CANCELLATION_H
#define SYMBOLS_CANCELLATION_H

#include "symbols/elf_file.h"

bool cancellation_helper_has_name(const char *name);
// Recognises one in a stripped file by its instructions. `extents` are the file's unwind ranges,
// and `function` is one of them.
bool cancellation_helper_is_at(const struct elf_file *file, const struct ranges *extents,
                               const struct range *function);

#endif
