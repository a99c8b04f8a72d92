// The private anonymous memory of one image, as the changes of format/sample.h leave it. A zeroed
// one is empty.
#ifndef RECORDING_ADDRESS_SPACE_H
#define RECORDING_ADDRESS_SPACE_H

#include "base/array.h"
#include "format/sample.h"

struct mapping_change {
    uint64_t time_ns, address, size;
    uint64_t id; // of the sample, if it has a stack; else 0
    uint32_t image, thread;
    uint32_t row; // of the tally, with an id
    enum map_change kind;
};

struct mapping_piece {
    uint64_t start, end;
    const struct mapping_change *owner; // that made it writable; NULL while it is not
    bool is_pool;
};

struct piece_list {
    struct mapping_piece *items;
    size_t count, capacity;
};

struct address_space {
    uint64_t held_bytes; // in the pieces that count
    // If it is wanted: what each step added to that, modulo 2^64, and for which owner.
    bool keeps_journal;
    ARRAY(struct holding_change {
        const struct mapping_change *owner;
        uint64_t bytes;
    })
    journal;
    void *tree; // of tsearch()
    ARRAY(struct lifted {
        uint32_t thread;
        uint64_t from;
        struct piece_list pieces;
    })
    lifted;
};

static inline bool piece_counts(const struct mapping_piece *piece)
{
    return piece->owner && piece->owner->id && !piece->is_pool;
}

// In the order of their times. The change must outlive the space.
void address_space_apply(struct address_space *space, const struct mapping_change *change);
// Returns all pieces, to be released with array_free(), and leaves the space empty.
struct piece_list address_space_end(struct address_space *space);

#endif
