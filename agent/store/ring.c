#include "store/ring.h"

#include "os/clock.h"

// A block's state is one word, so that a sample is committed, or the block sealed, in one step.
// Bits 0-19: bytes used. 20-39: samples. 40-59: frees.
#define FIELD_MASK 0xfffffULL
#define ONE_SAMPLE (1ULL << 20)
#define ONE_FREE (1ULL << 40)
#define SEALED (1ULL << 63)

enum {
    MIN_BLOCK_SIZE = 4096,
    MIN_BLOCKS = 4,
};

struct block {
    _Atomic uint64_t state;
    _Atomic uint64_t cpu_ns;
    uint8_t bytes[];
};

static size_t block_size_for(size_t max_frames)
{
    size_t size = max_u64(sizeof(struct block) + block_sample_bound(max_frames), MIN_BLOCK_SIZE);
    return (size + 63) & ~(size_t)63;
}

static struct block *block_at(const struct ring *ring, uint64_t number)
{
    return (struct block *)(ring->blocks + number % ring->block_count * ring->block_size);
}

size_t ring_memory_size(size_t wanted, size_t max_frames)
{
    return max_u64(wanted, MIN_BLOCKS * block_size_for(max_frames));
}

void ring_init(struct ring *ring, void *memory, size_t size, frame_t *last_stack, size_t max_frames,
               module_bias_fn *bias_of)
{
    ring->blocks = memory;
    ring->block_size = (uint32_t)block_size_for(max_frames);
    ring->block_count = (uint32_t)(size / ring->block_size);
    ring->overwrites = false;
    block_encoder_init(&ring->encoder, bias_of, last_stack, max_frames);
    ring_clear(ring);
}

void ring_clear(struct ring *ring)
{
    atomic_store(&ring->head, 0);
    atomic_store(&ring->tail, 1);
}

void sample_counts_add(struct sample_counts *counts, const struct sample *sample)
{
    *(is_bookkeeping(sample->event, sample->weight) ? &counts->frees : &counts->samples) += 1;
    counts->cpu_ns += sample->event == EVENT_CPU ? sample->weight : 0;
}

static void count_block(struct sample_counts *counts, uint64_t state, uint64_t cpu_ns)
{
    counts->samples += state / ONE_SAMPLE & FIELD_MASK;
    counts->frees += state / ONE_FREE & FIELD_MASK;
    counts->cpu_ns += cpu_ns;
}

// False if the sample does not fit, or the consumer sealed the block meanwhile.
static bool append(struct ring *ring, struct block *block, const struct sample *sample)
{
    uint64_t state = atomic_load(&block->state);
    if (state & SEALED)
        return false;
    size_t used = state & FIELD_MASK;
    struct writer w = {.data = block->bytes + used,
                       .size = ring->block_size - sizeof *block - used};
    block_encode(&ring->encoder, sample, &w);
    uint64_t grown =
        state + w.offset + (is_bookkeeping(sample->event, sample->weight) ? ONE_FREE : ONE_SAMPLE);
    if (w.failed || !atomic_compare_exchange_strong(&block->state, &state, grown)) {
        // The encoder is now ahead of the block, so nothing more may go into it.
        atomic_fetch_or(&block->state, SEALED);
        return false;
    }
    if (sample->event == EVENT_CPU)
        atomic_store_explicit(&block->cpu_ns,
                              atomic_load_explicit(&block->cpu_ns, memory_order_relaxed) +
                                  sample->weight,
                              memory_order_relaxed);
    return true;
}

static bool make_room(struct ring *ring, uint64_t number, struct sample_counts *overwritten)
{
    uint64_t tail = atomic_load(&ring->tail);
    if (number - tail < ring->block_count)
        return true;
    if (!ring->overwrites)
        return false;
    // If this fails, the consumer has just taken that block.
    struct block *oldest = block_at(ring, tail);
    if (atomic_compare_exchange_strong(&ring->tail, &tail, tail + 1))
        count_block(overwritten, atomic_load(&oldest->state), atomic_load(&oldest->cpu_ns));
    return true;
}

bool ring_push(struct ring *ring, const struct sample *sample, struct sample_counts *overwritten)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    if (head && append(ring, ring->filling, sample))
        return true;
    if (!make_room(ring, head + 1, overwritten))
        return false;
    // The consumer sees a block only once it holds a sample.
    struct block *block = block_at(ring, head + 1);
    do {
        atomic_store(&block->cpu_ns, 0);
        atomic_store(&block->state, 0);
        block_encoder_reset(&ring->encoder);
    } while (!append(ring, block, sample));
    ring->filling = block;
    atomic_store(&ring->head, head + 1);
    return true;
}

bool ring_is_half_full(const struct ring *ring)
{
    return !ring->overwrites &&
           atomic_load(&ring->head) + 1 - atomic_load(&ring->tail) > ring->block_count / 2;
}

bool ring_is_empty(const struct ring *ring)
{
    return atomic_load(&ring->tail) > atomic_load(&ring->head);
}

size_t ring_take(struct ring *ring, uint8_t *ret, struct sample_counts *taken)
{
    for (;;) {
        uint64_t tail = atomic_load(&ring->tail);
        if (tail > atomic_load(&ring->head))
            return 0;
        struct block *block = block_at(ring, tail);
        uint64_t state = atomic_fetch_or(&block->state, SEALED);
        uint64_t cpu_ns = atomic_load(&block->cpu_ns);
        memcpy(ret, block->bytes, state & FIELD_MASK);
        // If this fails, the producer dropped the block and the copy may be torn.
        if (atomic_compare_exchange_strong(&ring->tail, &tail, tail + 1)) {
            count_block(taken, state, cpu_ns);
            return state & FIELD_MASK;
        }
    }
}

struct sample_counts ring_count_rest(const struct ring *ring)
{
    struct sample_counts counts = {0};
    for (uint64_t number = ring->tail; number <= ring->head; number++)
        count_block(&counts, block_at(ring, number)->state, block_at(ring, number)->cpu_ns);
    return counts;
}
