#include "output/batch.h"

#include "os/page.h"
#include "os/syscall.h"
#include "output/courier.h"
#include "store/ledger.h"
#include "store/process.h"

enum {
    // Holds two of the largest blocks, which are those of the greatest depth.
    DATA_CAPACITY = 192 * 1024,
    // For a thread, the uncovered time of every routine, a status and an end.
    RESERVE = 12 * 1024,
    DESCRIPTIONS_CAPACITY = 32 * 1024,
    DESCRIPTIONS_CHUNK_SIZE = CHUNK_HEADER_SIZE + DESCRIPTIONS_CAPACITY,
};

struct descriptions {
    struct descriptions *next;
    size_t size;
    uint8_t chunk[DESCRIPTIONS_CHUNK_SIZE];
};

// The last chunk of descriptions. Earlier ones are rare, and get a mapping and a write each.
static BULKY struct descriptions descriptions;
static struct descriptions *earlier;
// The data's chunk, with room in front for the last descriptions.
static BULKY uint8_t bytes[DESCRIPTIONS_CHUNK_SIZE + CHUNK_HEADER_SIZE + DATA_CAPACITY];
static uint8_t *const data_chunk = bytes + DESCRIPTIONS_CHUNK_SIZE;
static size_t data_size;
static struct sample_counts in_data;
static int failure;

static struct writer data_writer(void)
{
    return (struct writer){data_chunk + CHUNK_HEADER_SIZE, DATA_CAPACITY, data_size, false};
}

bool batch_has_room(size_t size)
{
    return data_size + size + RESERVE <= DATA_CAPACITY;
}

void batch_add(const struct record *record)
{
    struct writer w = data_writer();
    record_encode(&w, record);
    data_size = w.failed ? data_size : w.offset;
}

// The length is padded to a fixed width, so that it can be filled in afterwards.
void batch_encode_block(struct writer *w, struct ring *ring, struct sample_counts *taken)
{
    uint8_t *prefix = w->data + w->offset;
    size_t size = ring_take(ring, prefix + BATCH_BLOCK_PREFIX_SIZE, taken);
    prefix[0] = RECORD_SAMPLES;
    prefix[1] = (uint8_t)(size | 0x80);
    prefix[2] = (uint8_t)(size >> 7 | 0x80);
    prefix[3] = (uint8_t)(size >> 14);
    w->offset += size ? BATCH_BLOCK_PREFIX_SIZE + size : 0;
}

void batch_add_block(struct ring *ring)
{
    struct writer w = data_writer();
    batch_encode_block(&w, ring, &in_data);
    data_size = w.offset;
}

void batch_add_encoded(struct bytes records, struct sample_counts samples)
{
    struct writer w = data_writer();
    writer_append(&w, records);
    data_size = w.offset;
    in_data.samples += samples.samples;
    in_data.frees += samples.frees;
    in_data.cpu_ns += samples.cpu_ns;
}

static void set_descriptions_aside(void)
{
    struct descriptions **end = &earlier;
    while (*end)
        end = &(*end)->next;
    *end = sys_map(sizeof descriptions);
    if (*end)
        memcpy(*end, &descriptions, sizeof descriptions);
    else
        failure = -ENOMEM;
    descriptions.size = 0;
}

void batch_add_description(const struct record *record)
{
    if (descriptions.size + record_size(record) > DESCRIPTIONS_CAPACITY)
        set_descriptions_aside();
    struct writer w = {descriptions.chunk + CHUNK_HEADER_SIZE, DESCRIPTIONS_CAPACITY,
                       descriptions.size, false};
    record_encode(&w, record);
    descriptions.size = w.offset;
}

// Returns the size of the whole chunk, or 0 if it is empty.
static size_t seal(uint8_t *chunk, size_t payload_size)
{
    if (!payload_size)
        return 0;
    chunk_seal(chunk, (uint32_t)payload_size, process.image_id);
    return CHUNK_HEADER_SIZE + payload_size;
}

static void append(struct open_dump *dump, const uint8_t *chunks, size_t size)
{
    if (size && !failure)
        failure = (process.is_attached ? courier_append : claim_append)(dump, chunks, size);
}

static void clear(void)
{
    earlier = NULL;
    descriptions.size = data_size = 0;
    in_data = (struct sample_counts){0};
    failure = 0;
}

int batch_write(struct open_dump *dump)
{
    for (struct descriptions *full = earlier, *next; full; full = next) {
        next = full->next;
        append(dump, full->chunk, seal(full->chunk, full->size));
        sys(munmap, full, sizeof *full);
    }
    size_t in_front = seal(descriptions.chunk, descriptions.size);
    memcpy(data_chunk - in_front, descriptions.chunk, in_front);
    append(dump, data_chunk - in_front, in_front + seal(data_chunk, data_size));

    int result = failure;
    if (failure)
        ledger_add_lost(in_data);
    clear();
    return result;
}

void batch_after_fork(void)
{
    clear();
}
