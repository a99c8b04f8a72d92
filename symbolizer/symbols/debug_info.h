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

// Whether it has a function at the address.
bool debug_info_describes(struct debug_info *info, uint64_t address);
// Whether it has none there, where it would if the source had.
bool debug_info_omits(struct debug_info *info, uint64_t address);
bool debug_info_is_rust(const struct debug_info *info, uint64_t address);
// Whether any unit defines a function with this symbol. The first call reads them all.
bool debug_info_defines(struct debug_info *info, const char *name);
// See dwarf_twins.h. The frame in question is `depth` frames from the address's outermost.
void debug_info_add_functions_at(struct debug_info *info, uint64_t start,
                                 struct function_list *list);
void debug_info_add_lost_twins(struct debug_info *info, uint64_t address, size_t depth,
                               struct twins *twins);

#endif
