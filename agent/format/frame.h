// A frame is one word: its kind, its module and an address. Signal-safe.
//
// Naming the module in every frame keeps it right when a library is unloaded and another takes its
// place. In the agent the address is the run-time one. In the dump, and after decoding, it is the
// address in the module's ELF file. Module 0 is "no module", and its addresses are always absolute.
#ifndef FORMAT_FRAME_H
#define FORMAT_FRAME_H

#include "format/bytes.h"

typedef uint64_t frame_t;

enum {
    FRAME_ADDRESS_BITS = 48,
    FRAME_MODULE_BITS = 14,
    FRAME_MAX_MODULE = (1 << FRAME_MODULE_BITS) - 1,
    FRAME_MAX_ENCODED_SIZE = 10,
};

#define FRAME_ADDRESS_MASK ((1ULL << FRAME_ADDRESS_BITS) - 1)

enum frame_kind {
    FRAME_RETURN,   // a return address: look up the address minus one
    FRAME_EXACT,    // an interrupted instruction, a function's entry, or data
    FRAME_CALLBACK, // where the thread left for the external callback with this entry
    FRAME_MARKER,   // no machine code: see frame_family()
};

// Further kinds of frames go here. The family says what a marker's 48 bits of address mean.
enum frame_family {
    FAMILY_MARKER,      // an enum frame_marker
    FAMILY_INTERPRETED, // the id of a source_line_record
    FAMILY_GENERATED,   // a struct generated_place
};

enum frame_marker {
    MARKER_ASYNC = 1,     // the frames beyond it queued the work
    MARKER_TRUNCATED,     // the frames before it were cut by the depth limit
    MARKER_BROKEN,        // the frames before it end where the unwinder gave up
    MARKER_UNSEEN_HOLDER, // stands for the stack of whoever held a lock
    MARKER_DROPPED,       // for interpreted frames that failed a check
    MARKER_GLOBAL_LOCK,   // for the address of an interpreter's lock
};

#define FRAME_DROPPED frame_make(FRAME_MARKER, 0, MARKER_DROPPED)

static inline frame_t frame_make(enum frame_kind kind, unsigned module, uint64_t address)
{
    return ((uint64_t)kind << FRAME_MODULE_BITS | module) << FRAME_ADDRESS_BITS |
           (address & FRAME_ADDRESS_MASK);
}

static inline enum frame_kind frame_kind(frame_t frame)
{
    return (enum frame_kind)(frame >> (FRAME_ADDRESS_BITS + FRAME_MODULE_BITS));
}

static inline unsigned frame_module(frame_t frame)
{
    return (unsigned)(frame >> FRAME_ADDRESS_BITS) & FRAME_MAX_MODULE;
}

// Of a FRAME_MARKER, which has no module and keeps this in its place.
static inline enum frame_family frame_family(frame_t frame)
{
    return (enum frame_family)frame_module(frame);
}

static inline uint64_t frame_address(frame_t frame)
{
    return frame & FRAME_ADDRESS_MASK;
}

static inline bool frame_is_interpreted(frame_t frame)
{
    return frame_kind(frame) == FRAME_MARKER && frame_family(frame) == FAMILY_INTERPRETED;
}

// An address in code that a runtime has named.
struct generated_place {
    uint32_t line;        // the id of a source_line_record that has the code's name and start
    enum frame_kind kind; // FRAME_RETURN or FRAME_EXACT
    uint64_t offset;
};

enum {
    GENERATED_OFFSET_BITS = 26
};

static inline frame_t frame_of_generated(struct generated_place place)
{
    return frame_make(FRAME_MARKER, FAMILY_GENERATED,
                      ((uint64_t)place.line << 1 | place.kind) << GENERATED_OFFSET_BITS |
                          place.offset);
}

static inline bool frame_is_generated(frame_t frame)
{
    return frame_kind(frame) == FRAME_MARKER && frame_family(frame) == FAMILY_GENERATED;
}

static inline struct generated_place frame_generated_place(frame_t frame)
{
    uint64_t high = frame_address(frame) >> GENERATED_OFFSET_BITS;
    return (struct generated_place){(uint32_t)(high >> 1), (enum frame_kind)(high & 1),
                                    frame % (1ULL << GENERATED_OFFSET_BITS)};
}

// Gives a module's load bias. It is called for every frame written out in full, which tells the
// agent which modules the dump must describe.
typedef uint64_t module_bias_fn(unsigned module);

// The low bit of the first number is 0 here; sample blocks use 1 for a back reference.
static inline void frame_encode(struct writer *w, frame_t frame, module_bias_fn *bias_of)
{
    unsigned module = frame_module(frame);
    writer_varint(w, (uint64_t)module << 3 | (uint64_t)frame_kind(frame) << 1);
    bool has_bias = module && frame_kind(frame) != FRAME_MARKER;
    writer_varint(w, frame_address(frame - (has_bias ? bias_of(module) : 0)));
}

static inline frame_t frame_decode_rest(struct cursor *c, uint64_t first)
{
    uint64_t address = cursor_varint(c);
    if (first & 1 || first >> 3 > FRAME_MAX_MODULE || address > FRAME_ADDRESS_MASK) {
        c->failed = true;
        return 0;
    }
    return frame_make((enum frame_kind)(first >> 1 & 3), (unsigned)(first >> 3), address);
}

static inline frame_t frame_decode(struct cursor *c)
{
    return frame_decode_rest(c, cursor_varint(c));
}

#endif
