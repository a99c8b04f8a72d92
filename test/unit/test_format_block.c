#include "format/block.h"
#include "random.h"
#include "unit.h"

enum {
    MAX_SAMPLES = 60,
    MAX_FRAMES = 300,
    SEEDS = 40,
};

// Samples as the reader should see them, and their encoding.
static struct {
    struct sample samples[MAX_SAMPLES];
    frame_t stacks[MAX_SAMPLES][MAX_FRAMES];
    size_t ends[MAX_SAMPLES];
    uint8_t bytes[MAX_SAMPLES * (160 + MAX_FRAMES * FRAME_MAX_ENCODED_SIZE)];
} block;

static struct block_decoder decoder;
static struct block_encoder encoder;
static frame_t encoder_stack[SAMPLE_MAX_FRAMES];

static uint64_t no_bias(unsigned module)
{
    (void)module;
    return 0;
}

// Often one of a few, so that back references occur.
static frame_t random_frame(uint64_t *seed)
{
    if (random_below(seed, 2))
        return frame_make(FRAME_RETURN, 1, 0x1000 + random_below(seed, 20));
    enum frame_kind kind = random_below(seed, 4);
    unsigned module = random_below(seed, FRAME_MAX_MODULE + 1);
    return frame_make(kind, module, random_of_any_width(seed));
}

static frame_t rare_frame(uint64_t *seed)
{
    return random_below(seed, 4) ? 0 : random_frame(seed);
}

static void vary_fields(uint64_t *seed, struct sample *s)
{
    s->timestamp += random_below(seed, 2) ? random_below(seed, 5000000) : random_next(seed);
    s->weight = random_below(seed, 2) ? s->weight : random_of_any_width(seed);
    if (random_below(seed, 3) == 0) {
        s->event = (uint8_t)random_below(seed, EVENT_COUNT);
        s->state = (uint8_t)random_below(seed, STATE_COUNT);
        s->flags = (uint32_t)random_next(seed);
    }
    s->tid = random_below(seed, 4) ? s->tid : (uint32_t)random_of_any_width(seed);
    s->vm_tag = random_below(seed, 4) ? s->vm_tag : (uint32_t)random_of_any_width(seed);
    s->user_tag = random_below(seed, 4) ? s->user_tag : (uint32_t)random_of_any_width(seed);
    s->metadata = rare_frame(seed);
    s->allocation_id = random_below(seed, 4) ? 0 : random_of_any_width(seed);
    s->allocation_size = random_below(seed, 4) ? 0 : random_of_any_width(seed);
    s->tos = rare_frame(seed);
    s->stack_buffer[0] = rare_frame(seed);
    s->stack_buffer[1] = rare_frame(seed);
    s->pc_marker = rare_frame(seed);
    s->lr = rare_frame(seed);
}

// Keeps some outer frames of the sample's old stack.
static void vary_stack(uint64_t *seed, struct sample *s, frame_t *stack, uint32_t deepest)
{
    uint32_t kept = random_below(seed, s->frames_count + 1);
    uint32_t fresh = random_below(seed, 8) ? random_below(seed, deepest - kept + 1) : 0;
    for (uint32_t i = 0; i < fresh + kept; i++)
        stack[i] = i < fresh ? random_frame(seed) : s->stack[s->frames_count - kept + i - fresh];
    s->stack = stack;
    s->frames_count = fresh + kept;
}

static size_t fill_block(uint64_t seed, uint32_t deepest)
{
    struct writer w = {.data = block.bytes, .size = sizeof block.bytes};
    struct sample sample = {0};
    block_encoder_init(&encoder, no_bias, encoder_stack, MAX_FRAMES);
    for (size_t i = 0; i < MAX_SAMPLES; i++) {
        vary_fields(&seed, &sample);
        vary_stack(&seed, &sample, block.stacks[i], deepest);
        size_t start = w.offset;
        block_encode(&encoder, &sample, &w);
        ck_assert_uint_le(w.offset - start, block_sample_bound(sample.frames_count));
        block.samples[i] = sample;
        block.ends[i] = w.offset;
    }
    ck_assert(!w.failed);
    return w.offset;
}

static bool are_equal(const struct sample *a, const struct sample *b)
{
    return a->timestamp == b->timestamp && a->weight == b->weight && a->tid == b->tid &&
           a->event == b->event && a->state == b->state && a->flags == b->flags &&
           a->vm_tag == b->vm_tag && a->user_tag == b->user_tag && a->metadata == b->metadata &&
           a->allocation_id == b->allocation_id && a->allocation_size == b->allocation_size &&
           a->tos == b->tos && a->stack_buffer[0] == b->stack_buffer[0] &&
           a->stack_buffer[1] == b->stack_buffer[1] && a->pc_marker == b->pc_marker &&
           a->lr == b->lr && a->frames_count == b->frames_count &&
           memcmp(a->stack, b->stack, a->frames_count * sizeof(frame_t)) == 0;
}

// How many samples the first `size` bytes yield; SIZE_MAX if one is not what was encoded.
static size_t decode_prefix(size_t size)
{
    size_t count = 0;
    block_decoder_init(&decoder, (struct bytes){block.bytes, size});
    for (const struct sample *sample; (sample = block_decode(&decoder)); count++)
        if (count == MAX_SAMPLES || !are_equal(sample, &block.samples[count]))
            return SIZE_MAX;
    return count;
}

TEST_LOOP(decoding_gives_back_what_was_encoded, SEEDS)
{
    ck_assert_uint_eq(decode_prefix(fill_block((uint64_t)_i, _i % 2 ? MAX_FRAMES : 8)),
                      MAX_SAMPLES);
    ck_assert(!decoder.cursor.failed);
}

TEST_LOOP(a_block_cut_anywhere_yields_just_its_whole_samples, 4)
{
    size_t size = fill_block((uint64_t)_i, 12), whole = 0;
    for (size_t cut = 0; cut <= size; cut++) {
        whole += whole < MAX_SAMPLES && block.ends[whole] == cut;
        ck_assert_uint_eq(decode_prefix(cut), whole);
        ck_assert_int_eq(decoder.cursor.failed, cut != (whole ? block.ends[whole - 1] : 0));
    }
}

TEST(shared_frames_are_those_of_the_last_stack)
{
    block_decoder_init(&decoder, (struct bytes){block.bytes, fill_block(7, 20)});
    const struct sample *last = NULL, *sample;
    size_t total = 0;
    for (size_t i = 0; (sample = block_decode(&decoder)); i++) {
        for (uint32_t k = 1; k <= decoder.shared_frames; k++, total++)
            ck_assert(last && sample->stack[sample->frames_count - k] ==
                                  last->stack[last->frames_count - k]);
        last = sample->frames_count ? &block.samples[i] : last;
    }
    ck_assert_uint_gt(total, MAX_SAMPLES);
}

static uint64_t bias_by_number(unsigned module)
{
    return 0x7f0000000000ULL + ((uint64_t)module << 20);
}

TEST(addresses_in_modules_lose_their_bias)
{
    const frame_t stack[] = {frame_make(FRAME_EXACT, 3, bias_by_number(3) + 0x123),
                             frame_make(FRAME_RETURN, 0, 0x7e0000000456)};
    struct writer w = {.data = block.bytes, .size = sizeof block.bytes};
    block_encoder_init(&encoder, bias_by_number, encoder_stack, MAX_FRAMES);
    block_encode(&encoder, &(struct sample){.frames_count = 2, .stack = stack}, &w);

    block_decoder_init(&decoder, (struct bytes){block.bytes, w.offset});
    const struct sample *sample = block_decode(&decoder);
    ck_assert_uint_eq(sample->stack[0], frame_make(FRAME_EXACT, 3, 0x123));
    ck_assert_uint_eq(sample->stack[1], stack[1]);
}

// Each is groups, time, frames_count, fresh frames, and those.
static const struct {
    uint8_t bytes[16];
    size_t size;
} malformed[] = {
    {{0, 0, 0xff, 0xff, 0xff, 0xff, 0x0f, 0}, 8},                    // too many frames
    {{0, 0, 1, 2, 2, 1, 2, 1}, 8},                                   // more fresh than in all
    {{0, 0, 2, 1, 2, 1}, 6},                                         // shares with no stack
    {{0, 0, 1, 1, 1}, 5},                                            // refers back to nothing
    {{0, 0, 1, 1, 0x82, 0x80, 0x08, 1}, 8},                          // module 16384
    {{0, 0, 1, 1, 2, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x40}, 12}, // a 49-bit address
};

TEST_LOOP(malformed_stacks_are_refused, sizeof malformed / sizeof *malformed)
{
    block_decoder_init(&decoder, (struct bytes){malformed[_i].bytes, malformed[_i].size});
    ck_assert_ptr_null(block_decode(&decoder));
    ck_assert(decoder.cursor.failed);
}

TEST(an_extension_of_a_later_release_is_skipped)
{
    static const uint8_t bytes[] = {0x88, 10, 7, 3, 'n', 'e', 'w', 1, 1, 2, 9};
    block_decoder_init(&decoder, (struct bytes){bytes, sizeof bytes});
    const struct sample *sample = block_decode(&decoder);
    ck_assert(sample && sample->timestamp == 5 && sample->weight == 7);
    ck_assert_uint_eq(sample_pc(sample), frame_make(FRAME_EXACT, 0, 9));
}

TEST(each_size_is_in_the_smallest_class_that_holds_it)
{
    uint64_t seed = 1;
    for (uint64_t i = 1; i < 5000; i++) {
        uint64_t size = i < 2000 ? i : random_of_any_width(&seed) | 1;
        unsigned found = size_class_of(size);
        ck_assert(found < FIRST_NAMED_CLASS && size <= size_class_limit(found) &&
                  size > size_class_limit(found - 1));
    }
}
