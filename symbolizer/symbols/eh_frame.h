// The extent of each function that has unwind information, which stripping leaves in place.
#ifndef SYMBOLS_EH_FRAME_H
#define SYMBOLS_EH_FRAME_H

#include "symbols/elf_file.h"

// Fills and finishes `extents`. A range's value is where its function starts.
void eh_frame_read_extents(const struct elf_file *file, struct ranges *extents);

#endif
