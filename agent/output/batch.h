// What goes into the dump with one write. It is filled under the store lock, and written without
// it. Signal-safe. For whoever has the dump: see control/writer.h.
//
// Only when a block has been taken is it certain which modules and names it needs. So those are
// added last, and go into chunks of their own that are written first.
#ifndef OUTPUT_BATCH_H
#define OUTPUT_BATCH_H

#include "format/records.h"
#include "output/claim.h"
#include "store/ring.h"

// Whether `size` bytes fit, and after them a thread record and the records that close a batch.
bool batch_has_room(size_t size);
void batch_add(const struct record *record);
// Takes the ring's oldest block.
void batch_add_block(struct ring *ring);
// For records that are encoded already, and hold these samples.
void batch_add_encoded(struct bytes records, struct sample_counts samples);
// Always has room.
void batch_add_description(const struct record *record);

// Empties the batch. Returns 0, or a negative errno after counting its samples as lost.
int batch_write(struct open_dump *dump);
void batch_after_fork(void);

// Encodes the ring's oldest block as a record, which takes at most this much more than a block.
enum {
    BATCH_BLOCK_PREFIX_SIZE = 4
};
void batch_encode_block(struct writer *w, struct ring *ring, struct sample_counts *taken);

#endif
