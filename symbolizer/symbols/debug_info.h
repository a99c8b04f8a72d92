// Answers from a module's DWARF: inline chains with their functions, files and lines.
#ifndef SYMBOLS_DEBUG_INFO_H
#define SYMBOLS_DEBUG_INFO_H

#include "symbols/locate.h"
#include "symbols/symtab.h"

struct debug_info;

// NULL, with a warning if that is a fault, unless `file` has usable DWARF. `file`, `symbols` and
// the search's warnings must outlive the result; `symbols` may be filled until the first look-up.
struct debug_info *debug_info_open(struct elf_file *file, const struct search *search,
                                   struct symtab *symbols);
// Accepts NULL.
void debug_info_close(struct debug_info *info);

// Appends the address's frames: none if DWARF says nothing. A frame's function is NULL if only its
// line is known.
void debug_info_lookup(struct debug_info *info, uint64_t address, struct source_frames *frames);
// False once a look-up has needed a .dwo file that could not be read.
bool debug_info_is_whole(const struct debug_info *info);

#endif
