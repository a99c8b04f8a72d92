#include "unwind/copies.h"

#include "os/clock.h"
#include "os/descriptors.h"
#include "os/kernel_file.h"
#include "os/peek.h"
#include "os/shelter.h"
#include "os/text.h"
#include "unwind/modules.h"

enum {
    MAX_COPIES = 32,
    MAX_MAPPINGS = 256,
    COMPARED_SIZE = 32,
    REST_PER_COST = 1000,
    MAX_DOUBLINGS = 10,
};

// It may be unmapped or rewritten at any time, so its content is compared before it is believed.
struct copy {
    _Atomic uintptr_t start, end, original;
};

struct mapping {
    struct range range;
    uint64_t offset, device, inode;
};

struct listing {
    size_t count;
    struct mapping items[MAX_MAPPINGS]; // the executable ones, of files
};

static struct copy copies[MAX_COPIES];
static atomic_uint copies_found, looks;
static _Atomic uint64_t next_look;

static struct copy *copy_at(uintptr_t address)
{
    for (size_t i = min_u64(copies_found, MAX_COPIES); i--;)
        if (address >= copies[i].start && address < copies[i].end)
            return &copies[i];
    return NULL;
}

static bool has_same_code(uintptr_t a, uintptr_t b)
{
    uint8_t first[COMPARED_SIZE], second[COMPARED_SIZE];
    return peek(a - a % COMPARED_SIZE, first, sizeof first) &&
           peek(b - b % COMPARED_SIZE, second, sizeof second) &&
           memcmp(first, second, sizeof first) == 0;
}

bool copies_translate(frame_t *frames, uint32_t count)
{
    const struct copy *checked = NULL;
    bool has_others = false;
    for (frame_t *frame = frames; frame < frames + count; frame++) {
        if (frame_module(*frame) || frame_kind(*frame) > FRAME_EXACT)
            continue;
        uintptr_t address = frame_address(*frame);
        struct copy *copy = copy_at(address);
        uintptr_t original = copy ? address - copy->start + copy->original : 0;
        frame_t moved = copy && (copy == checked || has_same_code(address, original))
                            ? modules_code_frame(frame_kind(*frame), original)
                            : 0;
        if (moved) {
            *frame = moved;
            checked = copy;
        } else if (copy) {
            copy->end = 0;
        }
        has_others |= !moved;
    }
    return has_others;
}

// "START-END r-xp OFFSET MAJOR:MINOR INODE PATH"
static void take_line(const char *text, void *argument)
{
    struct listing *listing = argument;
    struct mapping mapping = {.range.start = text_number(&text, 16)};
    text_skip(&text, "-");
    mapping.range.end = text_number(&text, 16);
    if (!text_skip(&text, " r-xp ") || listing->count == MAX_MAPPINGS)
        return;
    mapping.offset = text_number(&text, 16);
    while (text_skip(&text, mapping.device ? ":" : " "))
        mapping.device = mapping.device << 32 | 1U << 31 | text_number(&text, 16);
    text_skip(&text, " ");
    mapping.inode = text_number(&text, 10);
    if (mapping.inode)
        listing->items[listing->count++] = mapping;
}

static void list_mappings(void *listing)
{
    kernel_file_each_line("/proc/self/maps", take_line, listing);
}

static void add_if_copy(const struct mapping *stray, const struct mapping *other)
{
    struct range in_file = {other->offset, other->offset + other->range.end - other->range.start};
    if (stray->inode != other->inode || stray->device != other->device ||
        !range_holds(in_file, stray->offset, stray->range.end - stray->range.start) ||
        !modules_find(other->range.start) || copy_at(stray->range.start))
        return;
    struct copy *copy = &copies[copies_found++ % MAX_COPIES];
    copy->end = 0;
    copy->start = stray->range.start;
    copy->original = other->range.start + stray->offset - other->offset;
    copy->end = stray->range.end;
}

// Most runtimes never make a copy, so they are asked ever more rarely.
static void look(void *unused)
{
    (void)unused;
    struct listing listing;
    uint64_t began = clock_now();
    listing.count = 0;
    descriptors_run_unseen(list_mappings, &listing);
    const struct mapping *end = listing.items + listing.count;
    for (const struct mapping *stray = listing.items; stray < end; stray++)
        for (const struct mapping *other = modules_find(stray->range.start) ? end : listing.items;
             other < end; other++)
            add_if_copy(stray, other);
    uint64_t now = clock_now();
    next_look = now + ((now - began) * REST_PER_COST
                       << (copies_found ? 0 : min_u64(looks++, MAX_DOUBLINGS)));
}

bool copies_look(void)
{
    uint64_t due = next_look, now = clock_now();
    unsigned known = copies_found;
    if (now >= due && atomic_compare_exchange_strong(&next_look, &due, now + SECOND))
        shelter_run(look, NULL);
    return copies_found != known;
}
