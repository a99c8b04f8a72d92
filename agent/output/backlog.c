#include "output/backlog.h"

#include "output/batch.h"
#include "output/describe.h"
#include "store/process.h"

enum {
    LEAST_CAPACITY = 1024 * 1024,
    RINGS_HELD = 16,
    // A shelf that has held more than this gives its memory back.
    KEPT_SIZE = 64 * 1024,
    THREAD_RECORD_BOUND =
        128 + THREAD_GIVEN_NAME_SIZE + THREAD_MAX_CREATION_FRAMES * FRAME_MAX_ENCODED_SIZE,
};

// A thread's record and one block, so that it can go into any file.
struct entry {
    struct sample_counts samples;
    size_t size;
    uint8_t records[];
};

// One is filled while the other is drained, so that a flush has an end.
static struct shelf {
    uint8_t *bytes;
    size_t size, used, drained;
} shelves[2], *filling = &shelves[0], *due = &shelves[1];

static struct writer entry_writer;

static size_t capacity(void)
{
    return LEAST_CAPACITY + RINGS_HELD * process.config.buffer_size;
}

static size_t entry_size(size_t records_size)
{
    const size_t alignment = _Alignof(struct entry);
    return sizeof(struct entry) + (records_size + alignment - 1) / alignment * alignment;
}

static void encode(const struct record *record)
{
    record_encode(&entry_writer, record);
}

static bool add_entry(struct thread *thread, struct ring *ring)
{
    size_t bound = THREAD_RECORD_BOUND + BATCH_BLOCK_PREFIX_SIZE + ring->block_size;
    if (!filling->bytes) {
        filling->size = capacity();
        filling->bytes = sys_map(filling->size);
    }
    if (!filling->bytes || filling->used + entry_size(bound) > filling->size)
        return false;
    struct entry *entry = (struct entry *)(filling->bytes + filling->used);
    entry->samples = (struct sample_counts){0};
    entry_writer = (struct writer){.data = entry->records, .size = bound};
    // What the dump has been told is no guide to what the file that takes this entry has.
    atomic_store(&thread->is_announced, false);
    describe_thread(thread, encode);
    atomic_store(&thread->is_announced, false);
    batch_encode_block(&entry_writer, ring, &entry->samples);
    entry->size = entry_writer.offset;
    filling->used += entry_size(entry->size);
    return true;
}

void backlog_add(struct thread *thread)
{
    // Once even if the rings are empty, for the sake of the description.
    add_entry(thread, &thread->ring);
    FOR_EACH_RING (ring, thread)
        while (!ring_is_empty(ring) && add_entry(thread, ring))
            continue;
}

bool backlog_is_empty(void)
{
    return !filling->used && !due->used;
}

void backlog_turn(void)
{
    if (due->used || !filling->used)
        return;
    struct shelf *empty = due;
    due = filling;
    filling = empty;
}

// Forgotten before it is unmapped, since fork() may copy the shelf at any moment.
static void give_back(struct shelf *shelf)
{
    uint8_t *bytes = __atomic_exchange_n(&shelf->bytes, NULL, __ATOMIC_SEQ_CST);
    if (bytes)
        sys(munmap, bytes, shelf->size);
}

bool backlog_drain(void)
{
    while (due->drained < due->used) {
        const struct entry *entry = (const struct entry *)(due->bytes + due->drained);
        if (!batch_has_room(entry->size))
            return false;
        batch_add_encoded((struct bytes){entry->records, entry->size}, entry->samples);
        due->drained += entry_size(entry->size);
    }
    if (due->used > KEPT_SIZE)
        give_back(due);
    due->used = due->drained = 0;
    return true;
}

void backlog_after_fork(void)
{
    filling = &shelves[0];
    due = &shelves[1];
    filling->used = filling->drained = due->used = due->drained = 0;
    // The next recording may have larger rings.
    for (size_t i = 0; i < 2 && process.is_attached; i++)
        give_back(&shelves[i]);
}
