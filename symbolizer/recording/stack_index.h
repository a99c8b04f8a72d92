// Numbers the stacks of samples, as a tree of sites. A stack that was met lately is known by a
// digest of its frames, so that only new frames are looked up.
#ifndef RECORDING_STACK_INDEX_H
#define RECORDING_STACK_INDEX_H

#include "recording/reader.h"

struct stack_index {
    struct stack_tree tree;

    // The rest is private.
    struct known_stack *known;
    struct id_list new_sites;
};

void stack_index_init(struct stack_index *index);
void stack_index_free(struct stack_index *index);

// The stack of the reader's last reading.
uint32_t stack_index_add(struct stack_index *index, struct catalog *catalog, struct reader *reader,
                         const struct reading *reading);

#endif
