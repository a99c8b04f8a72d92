// Finds code that is a second mapping of a module's, as V8 makes of its builtins. The kernel's list
// of mappings is read for that now and then, at a cost of at most a thousandth of the time.
// Signal-safe.
#ifndef UNWIND_COPIES_H
#define UNWIND_COPIES_H

#include "format/frame.h"

// Moves the frames that lie in such a copy to the original. Returns whether any frame is left that
// lies in no module.
bool copies_translate(frame_t *frames, uint32_t count);
// Looks for new copies, if that is due, and returns whether it has found any.
bool copies_look(void);

#endif
