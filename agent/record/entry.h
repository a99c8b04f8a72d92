// Functions that the host names by their address. Signal-safe.
#ifndef RECORD_ENTRY_H
#define RECORD_ENTRY_H

#include "format/frame.h"
#include "unwind/module.h"

// In a program that is not position-independent, the address of a library's function is that of a
// stub in the program. This gives the function itself, once the loader has bound the stub.
uintptr_t entry_behind_stub(uintptr_t address);

static inline bool entry_owns_frame(struct range function, frame_t frame)
{
    return range_holds(function, frame_address(frame) - (frame_kind(frame) == FRAME_RETURN), 1);
}

#endif
