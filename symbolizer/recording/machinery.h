// Takes an interpreter's own native frames out of a stack that has interpreted ones, so that their
// time goes to the line that caused it.
#ifndef RECORDING_MACHINERY_H
#define RECORDING_MACHINERY_H

#include "recording/catalog.h"
#include "recording/selection.h"

// What lies beyond a greenlet's first frame is another greenlet's stack. Returns whether the sites,
// leaf first, now end at such a frame.
bool machinery_end_at_fiber(const struct catalog *catalog, struct id_list *sites);
// `sites` is leaf first, and never made empty.
void machinery_hide(struct catalog *catalog, enum frame_choice choice, struct id_list *sites);
// Whether it holds nothing but an interpreter of the run, or its launcher.
bool machinery_is_own_binary(const struct catalog *catalog, const struct symbol_module *module);

#endif
