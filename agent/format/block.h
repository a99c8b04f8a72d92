// Encodes runs of samples. Each sample is written against the one before it, and the first against
// zeros, so a block stands alone. Signal-safe; an encoder or decoder belongs to one thread.
#ifndef FORMAT_BLOCK_H
#define FORMAT_BLOCK_H

#include "format/sample.h"

enum {
    BLOCK_MAX_REMEMBERED = 4096, // return addresses that later samples can refer back to
    BLOCK_ENCODER_SLOTS = 256,
    ORIGIN_BOUND = 1 + ORIGIN_FRAMES * FRAME_MAX_ENCODED_SIZE,
};

struct block_encoder {
    module_bias_fn *bias_of;
    struct sample previous;
    frame_t *stack_end; // the last stack ends here, so that stacks line up at their roots
    uint32_t stack_depth;
    uint32_t remembered_count;
    uint16_t slot_index[BLOCK_ENCODER_SLOTS]; // plus one; 0 is a free slot
    frame_t slot_frame[BLOCK_ENCODER_SLOTS];
};

// No encoded sample of that many frames is longer.
static inline size_t block_sample_bound(size_t frames_count)
{
    return 160 + ORIGIN_BOUND + frames_count * FRAME_MAX_ENCODED_SIZE;
}

// `stack` is the encoder's to keep; no sample may have more than `capacity` frames.
void block_encoder_init(struct block_encoder *encoder, module_bias_fn *bias_of, frame_t *stack,
                        size_t capacity);
// Begins a new block.
void block_encoder_reset(struct block_encoder *encoder);
// If the writer fails, or its bytes are dropped, the block must end there.
void block_encode(struct block_encoder *encoder, const struct sample *sample, struct writer *w);

struct block_decoder {
    struct cursor cursor; // failed once the block proved malformed
    struct sample sample;
    // So many outermost frames of the sample equal those of the last one that had a stack.
    uint32_t shared_frames;
    uint32_t stack_depth;
    uint32_t remembered_count;
    frame_t origin[ORIGIN_FRAMES];
    frame_t remembered[BLOCK_MAX_REMEMBERED];
    frame_t stack[SAMPLE_MAX_FRAMES];
};

void block_decoder_init(struct block_decoder *decoder, struct bytes block);
// The next sample, valid until the next call; NULL at the end or at malformed bytes.
// Its event, state and flags may hold values of a later release.
const struct sample *block_decode(struct block_decoder *decoder);

#endif
