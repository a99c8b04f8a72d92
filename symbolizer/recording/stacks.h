// From a stack as it was recorded to the stack that is shown.
#ifndef RECORDING_STACKS_H
#define RECORDING_STACKS_H

#include "recording/evidence.h"
#include "recording/selection.h"

// Both are lists of sites, leaf first. A zeroed struct is ready, and can be used again and again.
struct shown_stack {
    struct id_list recorded; // filled by the caller
    struct id_list shown;    // never empty
    uint32_t inserted;       // the caller that a frameless leaf got back, or 0
    bool is_whole;           // whatever the sample's flags say
};

// Repairs the leaf if there is `evidence`, leaves out the agent's frames, shows each callback once,
// and adds the markers that the sample's `flags` stand for. The selection says which
// frames to keep around interpreted ones, and whether the stack that created `thread` follows.
void stack_show(struct catalog *catalog, struct shown_stack *stack, const struct evidence *evidence,
                unsigned flags, const struct selection *selection, uint32_t thread);
void shown_stack_free(struct shown_stack *stack);

#endif
