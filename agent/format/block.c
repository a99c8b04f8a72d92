#include "format/block.h"

// A sample's first byte says which groups of fields follow.
enum {
    // When absent, these repeat the previous sample's.
    HAS_KIND = 1 << 0,
    HAS_THREAD = 1 << 1,
    HAS_TAGS = 1 << 2,
    HAS_WEIGHT = 1 << 3,
    // When absent, these are zero.
    HAS_TOS = 1 << 4,
    HAS_EVIDENCE = 1 << 5,
    HAS_METADATA = 1 << 6,
    // A string, which release 1.0 skips: the origin, then room for later releases.
    HAS_EXTENSION = 1 << 7,
};

void block_encoder_init(struct block_encoder *encoder, module_bias_fn *bias_of, frame_t *stack,
                        size_t capacity)
{
    encoder->bias_of = bias_of;
    encoder->stack_end = stack + capacity;
    block_encoder_reset(encoder);
}

void block_encoder_reset(struct block_encoder *encoder)
{
    encoder->previous = (struct sample){0};
    encoder->stack_depth = 0;
    encoder->remembered_count = 0;
    memset(encoder->slot_index, 0, sizeof encoder->slot_index);
}

static void put_frame(struct block_encoder *encoder, frame_t frame, struct writer *w)
{
    if (frame_kind(frame) == FRAME_RETURN) {
        size_t slot = (frame * 0x9e3779b97f4a7c15ULL >> 32) % BLOCK_ENCODER_SLOTS;
        if (encoder->slot_index[slot] && encoder->slot_frame[slot] == frame) {
            writer_varint(w, (encoder->slot_index[slot] - 1ULL) << 1 | 1);
            return;
        }
        if (encoder->remembered_count < BLOCK_MAX_REMEMBERED) {
            encoder->slot_frame[slot] = frame;
            encoder->slot_index[slot] = (uint16_t)++encoder->remembered_count;
        }
    }
    frame_encode(w, frame, encoder->bias_of);
}

static void put_stack(struct block_encoder *encoder, const struct sample *sample, struct writer *w)
{
    uint32_t count = sample->frames_count;
    writer_varint(w, count);
    if (count == 0)
        return;
    frame_t *kept = encoder->stack_end - count;
    uint32_t unshareable = count > encoder->stack_depth ? count - encoder->stack_depth : 0;
    uint32_t fresh = count;
    // Most of a stack is shared, so compare it four frames to a branch.
    for (const frame_t *a = kept, *b = sample->stack; fresh >= unshareable + 4; fresh -= 4)
        if ((a[fresh - 1] ^ b[fresh - 1]) | (a[fresh - 2] ^ b[fresh - 2]) |
            (a[fresh - 3] ^ b[fresh - 3]) | (a[fresh - 4] ^ b[fresh - 4]))
            break;
    while (fresh > unshareable && kept[fresh - 1] == sample->stack[fresh - 1])
        fresh--;
    writer_varint(w, fresh);
    for (uint32_t i = 0; i < fresh; i++) {
        kept[i] = sample->stack[i];
        put_frame(encoder, kept[i], w);
    }
    encoder->stack_depth = count;
}

// Without back references, whose numbers would be off for a reader that skips it.
static __attribute__((noinline)) void put_origin(struct block_encoder *encoder,
                                                 const frame_t *origin, struct writer *w)
{
    uint8_t bytes[ORIGIN_BOUND];
    struct writer string = {.data = bytes, .size = sizeof bytes};
    writer_varint(&string, ORIGIN_FRAMES);
    for (size_t i = 0; i < ORIGIN_FRAMES; i++)
        frame_encode(&string, origin[i], encoder->bias_of);
    writer_bytes(w, (struct bytes){bytes, string.offset});
}

static unsigned groups_of(const struct sample *s, const struct sample *previous)
{
    unsigned groups = 0;
    if (s->event != previous->event || s->state != previous->state || s->flags != previous->flags)
        groups |= HAS_KIND;
    if (s->tid != previous->tid)
        groups |= HAS_THREAD;
    if (s->vm_tag != previous->vm_tag || s->user_tag != previous->user_tag)
        groups |= HAS_TAGS;
    if (s->weight != previous->weight)
        groups |= HAS_WEIGHT;
    if (s->tos)
        groups |= HAS_TOS;
    if (s->stack_buffer[0] | s->stack_buffer[1] | s->pc_marker | s->lr)
        groups |= HAS_EVIDENCE;
    if (s->metadata | s->allocation_id | s->allocation_size)
        groups |= HAS_METADATA;
    if (s->origin)
        groups |= HAS_EXTENSION;
    return groups;
}

void block_encode(struct block_encoder *encoder, const struct sample *sample, struct writer *w)
{
    unsigned groups = groups_of(sample, &encoder->previous);
    writer_byte(w, (uint8_t)groups);
    writer_varint(w, zigzag_encode(sample->timestamp - encoder->previous.timestamp));
    if (groups & HAS_KIND) {
        writer_byte(w, (uint8_t)(sample->event | sample->state << 4));
        writer_varint(w, sample->flags);
    }
    if (groups & HAS_THREAD)
        writer_varint(w, sample->tid);
    if (groups & HAS_TAGS) {
        writer_varint(w, sample->vm_tag);
        writer_varint(w, sample->user_tag);
    }
    if (groups & HAS_WEIGHT)
        writer_varint(w, sample->weight);
    if (groups & HAS_TOS)
        put_frame(encoder, sample->tos, w);
    if (groups & HAS_EVIDENCE) {
        put_frame(encoder, sample->stack_buffer[0], w);
        put_frame(encoder, sample->stack_buffer[1], w);
        put_frame(encoder, sample->pc_marker, w);
        put_frame(encoder, sample->lr, w);
    }
    if (groups & HAS_METADATA) {
        if (event_metadata_is_frame(sample->event))
            put_frame(encoder, sample->metadata, w);
        else
            writer_varint(w, sample->metadata);
        writer_varint(w, sample->allocation_id);
        writer_varint(w, sample->allocation_size);
    }
    if (groups & HAS_EXTENSION)
        put_origin(encoder, sample->origin, w);
    put_stack(encoder, sample, w);
    encoder->previous = *sample;
}

void block_decoder_init(struct block_decoder *decoder, struct bytes block)
{
    decoder->cursor = cursor_over(block);
    decoder->sample = (struct sample){0};
    decoder->shared_frames = 0;
    decoder->stack_depth = 0;
    decoder->remembered_count = 0;
}

// The next number waits for this one's length, which is known soonest for one or two bytes.
static uint64_t get_short_varint(struct cursor *c)
{
    if (c->failed || c->size - c->offset < 2)
        return cursor_varint(c);
    uint64_t low = c->data[c->offset], goes_on = low >> 7, high = c->data[c->offset + 1] & -goes_on;
    if (high >= 0x80)
        return cursor_varint(c);
    c->offset += 1 + goes_on;
    return (low & 0x7f) | high << 7;
}

static frame_t get_frame(struct block_decoder *decoder, struct cursor *c)
{
    uint64_t first = get_short_varint(c);
    if (first & 1 && first >> 1 < decoder->remembered_count)
        return decoder->remembered[first >> 1];
    frame_t frame = frame_decode_rest(c, first);
    if (frame_kind(frame) == FRAME_RETURN && decoder->remembered_count < BLOCK_MAX_REMEMBERED)
        decoder->remembered[decoder->remembered_count++] = frame;
    return frame;
}

static void get_stack(struct block_decoder *decoder, struct cursor *c)
{
    uint64_t count = get_short_varint(c);
    uint64_t fresh = count ? get_short_varint(c) : 0;
    if (count > SAMPLE_MAX_FRAMES || fresh > count || count - fresh > decoder->stack_depth) {
        c->failed = true;
        return;
    }
    frame_t *stack = decoder->stack + SAMPLE_MAX_FRAMES - count;
    for (uint64_t i = 0; i < fresh && !c->failed; i++)
        stack[i] = get_frame(decoder, c);
    decoder->sample.stack = stack;
    decoder->sample.frames_count = (uint32_t)count;
    decoder->shared_frames = (uint32_t)(count - fresh);
    if (count)
        decoder->stack_depth = (uint32_t)count;
}

static const frame_t *get_origin(struct block_decoder *decoder, struct bytes bytes)
{
    struct cursor string = cursor_over(bytes);
    uint64_t count = cursor_varint(&string);
    for (size_t i = 0; i < ORIGIN_FRAMES; i++)
        decoder->origin[i] = i < count ? frame_decode(&string) : 0;
    return string.failed || !decoder->origin[0] ? NULL : decoder->origin;
}

// A copy of the cursor stays in registers, if all that uses it is inlined.
__attribute__((flatten)) const struct sample *block_decode(struct block_decoder *decoder)
{
    struct cursor cursor = decoder->cursor, *c = &cursor;
    struct sample *s = &decoder->sample;
    if (!cursor_has_more(c))
        return NULL;
    uint64_t groups = cursor_fixed(c, 1);
    s->timestamp += zigzag_decode(cursor_varint(c));
    if (groups & HAS_KIND) {
        uint64_t kind = cursor_fixed(c, 1);
        s->event = kind & 0xf;
        s->state = (uint8_t)(kind >> 4);
        s->flags = (uint32_t)cursor_varint(c);
    }
    if (groups & HAS_THREAD)
        s->tid = (uint32_t)cursor_varint(c);
    if (groups & HAS_TAGS) {
        s->vm_tag = (uint32_t)cursor_varint(c);
        s->user_tag = (uint32_t)cursor_varint(c);
    }
    if (groups & HAS_WEIGHT)
        s->weight = cursor_varint(c);
    s->tos = groups & HAS_TOS ? get_frame(decoder, c) : 0;
    s->stack_buffer[0] = s->stack_buffer[1] = s->pc_marker = s->lr = 0;
    if (groups & HAS_EVIDENCE) {
        s->stack_buffer[0] = get_frame(decoder, c);
        s->stack_buffer[1] = get_frame(decoder, c);
        s->pc_marker = get_frame(decoder, c);
        s->lr = get_frame(decoder, c);
    }
    s->metadata = s->allocation_id = s->allocation_size = 0;
    if (groups & HAS_METADATA) {
        s->metadata = event_metadata_is_frame(s->event) ? get_frame(decoder, c) : cursor_varint(c);
        s->allocation_id = cursor_varint(c);
        s->allocation_size = cursor_varint(c);
    }
    s->origin = groups & HAS_EXTENSION ? get_origin(decoder, cursor_bytes(c)) : NULL;
    get_stack(decoder, c);
    decoder->cursor = cursor;
    return c->failed ? NULL : s;
}
