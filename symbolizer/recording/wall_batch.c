#include "recording/wall_batch.h"

#include "recording/weights.h"

enum {
    BATCH_TICKS = 32
};

bool wall_batch_add(struct wall_batch *batch, struct timed_sample sample, uint64_t nominal_ns)
{
    array_push(&batch->entries, ((struct wall_entry){sample, nominal_ns}));
    batch->ticks += nominal_ns != 0;
    return batch->ticks == BATCH_TICKS || batch->entries.count == (size_t)4 * BATCH_TICKS;
}

void wall_batch_close(struct wall_batch *batch)
{
    struct wall_entry *entries = batch->entries.items;
    struct divider divider = {0};
    for (size_t i = 0; i < batch->entries.count; i++) {
        divider.total += entries[i].nominal_ns ? entries[i].sample.weight : 0;
        divider.parts += entries[i].nominal_ns;
    }
    for (size_t i = 0; i < batch->entries.count; i++) {
        if (entries[i].nominal_ns)
            entries[i].sample.weight = divider_take(&divider, entries[i].nominal_ns);
        entries[i].sample.is_loose = i + 1 < batch->entries.count;
    }
}
