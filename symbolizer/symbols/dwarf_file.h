// Opens the DWARF of one ELF file with libdw, at the cost of only the sections that names and lines
// need.
#ifndef SYMBOLS_DWARF_FILE_H
#define SYMBOLS_DWARF_FILE_H

#include "symbols/elf_file.h"
#include "symbols/lines.h"
#include "symbols/warnings.h"

#include <elfutils/libdw.h>

struct dwarf_file {
    struct elf_file *file; // borrowed
    Dwarf *dwarf;
    struct line_sections sections;
};

// Whether the libdw that is loaded is of this release, such as "0.191", or a later one.
bool libdw_is_at_least(const char *release);
// False, with a warning that names the obstacle, if libdw cannot read it. Release with dwarf_end().
bool dwarf_file_open(struct elf_file *file, struct warnings *warnings, struct dwarf_file *ret);

#endif
