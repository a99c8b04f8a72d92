// The ring against a model: whatever goes in comes out once and in order, or is accounted for.
#include "os/clock.h"
#include "store/ring.h"
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_FRAMES = 200,
    SEEDS = 12,
};

struct fixture {
    struct ring ring;
    frame_t last_stack[MAX_FRAMES];
    uint8_t *block;
    struct block_decoder decoder;
    uint64_t last_seen, seen;
    struct sample_counts refused, overwritten, taken;
    atomic_bool is_done;
};

static uint64_t no_bias(unsigned module)
{
    (void)module;
    return 0;
}

static struct fixture *create(size_t wanted, bool overwrites)
{
    struct fixture *f = calloc(1, sizeof *f);
    size_t size = ring_memory_size(wanted, MAX_FRAMES);
    ring_init(&f->ring, malloc(size), size, f->last_stack, MAX_FRAMES, no_bias);
    f->ring.overwrites = overwrites;
    f->block = malloc(f->ring.block_size);
    return f;
}

static void destroy(struct fixture *f)
{
    free(f->ring.blocks);
    free(f->block);
    free(f);
}

// The model: a sample is a function of its number, which is its timestamp.
static struct sample sample_number(uint64_t number, frame_t *stack)
{
    uint64_t state = number;
    uint32_t count = (uint32_t)(random_next(&state) % (number % 16 ? 12 : MAX_FRAMES));
    for (uint32_t i = 0; i < count; i++)
        stack[i] = frame_make(FRAME_RETURN, 1, i < 4 ? random_next(&state) : count - i);
    return (struct sample){.timestamp = number, .weight = 3, .frames_count = count, .stack = stack};
}

static bool push(struct fixture *f, uint64_t number)
{
    frame_t stack[MAX_FRAMES];
    struct sample sample = sample_number(number, stack);
    bool fits = ring_push(&f->ring, &sample, &f->overwritten);
    if (!fits)
        sample_counts_add(&f->refused, &sample);
    return fits;
}

static bool take(struct fixture *f)
{
    frame_t stack[MAX_FRAMES];
    size_t size = ring_take(&f->ring, f->block, &f->taken);
    bool is_right = true;
    block_decoder_init(&f->decoder, (struct bytes){f->block, size});
    for (const struct sample *got; (got = block_decode(&f->decoder)); f->seen++) {
        struct sample wanted = sample_number(got->timestamp, stack);
        is_right = is_right && got->timestamp > f->last_seen &&
                   got->frames_count == wanted.frames_count &&
                   memcmp(got->stack, stack, wanted.frames_count * sizeof *stack) == 0;
        f->last_seen = got->timestamp;
    }
    if (!is_right || f->decoder.cursor.failed)
        ck_abort_msg("a block up to sample %lu differs from what was pushed", f->last_seen);
    return size;
}

static void drain_and_balance(struct fixture *f, uint64_t pushed)
{
    struct sample_counts left = ring_count_rest(&f->ring);
    uint64_t seen_before = f->seen;
    while (take(f))
        continue;
    ck_assert_uint_eq(left.samples, f->seen - seen_before);
    ck_assert(ring_is_empty(&f->ring));
    ck_assert_uint_eq(f->taken.samples, f->seen);
    ck_assert_uint_eq(f->seen + f->refused.samples + f->overwritten.samples, pushed);
}

TEST(full_ring_refuses_new_samples_and_keeps_the_oldest)
{
    struct fixture *f = create(0, false);
    uint64_t number = 1;
    for (; push(f, number); number++)
        continue;
    ck_assert(ring_is_half_full(&f->ring));
    drain_and_balance(f, number);
    ck_assert_uint_eq(f->last_seen, number - 1);
    ck_assert(push(f, number + 1));
    destroy(f);
}

TEST(overwriting_ring_keeps_the_newest)
{
    struct fixture *f = create(32 << 10, true);
    for (uint64_t number = 1; number <= 10000; number++)
        push(f, number);
    drain_and_balance(f, 10000);
    ck_assert_uint_eq(f->refused.samples, 0);
    ck_assert_uint_eq(f->last_seen, 10000);
    ck_assert_uint_gt(f->overwritten.samples, 0);
    ck_assert_uint_eq(f->overwritten.cpu_ns, 3 * f->overwritten.samples);
    destroy(f);
}

TEST(smallest_ring_holds_the_largest_sample)
{
    struct fixture *f = create(1, false);
    frame_t stack[MAX_FRAMES];
    for (uint32_t i = 0; i < MAX_FRAMES; i++)
        stack[i] = frame_make(FRAME_EXACT, FRAME_MAX_MODULE, FRAME_ADDRESS_MASK - i);
    struct sample sample;
    memset(&sample, 0xff, sizeof sample);
    sample.frames_count = MAX_FRAMES;
    sample.stack = sample.origin = stack;
    ck_assert(ring_push(&f->ring, &sample, &f->overwritten));
    ck_assert_uint_gt(ring_take(&f->ring, f->block, &f->taken), MAX_FRAMES * 9UL);
    destroy(f);
}

TEST_LOOP(any_order_of_pushes_and_takes_balances, SEEDS)
{
    uint64_t state = (uint64_t)_i, pushed = 0;
    struct fixture *f = create(random_next(&state) % (64 << 10), _i % 2);
    uint64_t take_odds = 2ULL << _i;
    for (int step = 0; step < 20000; step++) {
        if (random_next(&state) % take_odds)
            push(f, ++pushed);
        else
            take(f);
    }
    drain_and_balance(f, pushed);
    ck_assert_uint_eq(f->taken.cpu_ns, 3 * f->seen);
    destroy(f);
}

static void *consume(void *fixture)
{
    struct fixture *f = fixture;
    while (!f->is_done)
        take(f);
    return NULL;
}

static void race(bool overwrites)
{
    enum {
        COUNT = 300000
    };
    struct fixture *f = create(0, overwrites);
    pthread_t consumer;
    ck_assert_int_eq(pthread_create(&consumer, NULL, consume, f), 0);
    for (uint64_t number = 1; number <= COUNT; number++)
        push(f, number);
    f->is_done = true;
    pthread_join(consumer, NULL);
    drain_and_balance(f, COUNT);
    destroy(f);
}

TEST(a_racing_consumer_never_gets_a_torn_or_doubled_sample)
{
    race(false);
}

TEST(an_overwriting_ring_never_gives_it_one_either)
{
    race(true);
}
