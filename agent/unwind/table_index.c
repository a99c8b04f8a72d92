#include "unwind/table_index.h"

#include "os/clock.h"
#include "os/peek.h"
#include "os/syscall.h"

#include <string.h>

enum {
    // The first word of .eh_frame_hdr as every linker writes it: version 1, a 4-byte count and a
    // table of 4-byte offsets.
    USUAL_ENCODINGS = 0x3b031b01,
    CHUNK_SIZE = 2048,
};

struct header {
    uint32_t encodings;
    int32_t table;
    uint32_t count;
};

// How a CIE or an FDE begins.
struct entry {
    uint32_t length;
    uint32_t distance_to_cie; // 0 in a CIE
    union {
        int32_t start;  // from this field, as compilers and assemblers write it
        uint8_t cie[4]; // the version, then the augmentation
    };
};

struct built_index {
    size_t count;
    struct index_pair pairs[];
};

static const struct built_index no_table;

static bool is_cie(const struct entry *entry)
{
    return entry->length && entry->length < UINT8_MAX && !entry->distance_to_cie &&
           entry->cie[0] == 1 && entry->cie[1] == 'z';
}

// Lists the functions of the table that starts at table.start, if `ret` is given, and counts them.
static size_t list_functions(const struct module_layout *layout, struct range table,
                             struct index_pair *ret, size_t room)
{
    struct peek_window window = {0};
    struct entry entry;
    size_t count = 0;
    for (uintptr_t at = table.start; count < room && range_holds(table, at, sizeof entry) &&
                                     peek_near(&window, at, &entry, sizeof entry) && entry.length;
         at += sizeof entry.length + entry.length) {
        uintptr_t start = at + offsetof(struct entry, start) + (uintptr_t)(intptr_t)entry.start;
        if (entry.distance_to_cie > at + sizeof entry.length - table.start)
            break;
        if (!entry.distance_to_cie || !range_holds(layout->code, start, 1))
            continue;
        if (ret)
            ret[count] = (struct index_pair){(int32_t)(start - layout->whole.start),
                                             (int32_t)(at - layout->whole.start)};
        count++;
    }
    return count;
}

// Section headers are not loaded, so the table is known by its content: a CIE, and then functions.
static struct range find_table_in(const struct module_layout *layout, struct range segment)
{
    uint32_t chunk[CHUNK_SIZE / sizeof(uint32_t)];
    const size_t overlap = sizeof(struct entry) - sizeof *chunk;
    for (uintptr_t at = segment.start - segment.start % sizeof *chunk; at + overlap < segment.end;
         at += sizeof chunk - overlap) {
        size_t size = min_u64(sizeof chunk, segment.end - at);
        if (!peek(at, chunk, size))
            break;
        for (size_t i = 0; i * sizeof *chunk + overlap < size; i++) {
            struct range table = {at + i * sizeof *chunk, segment.end};
            if (is_cie((const struct entry *)&chunk[i]) && list_functions(layout, table, NULL, 1))
                return table;
        }
    }
    return (struct range){0};
}

// It is nearly always in the last segment that is not written to.
static struct range find_table(const struct module_layout *layout)
{
    struct range table = {0};
    for (size_t i = MODULE_MAX_SEGMENTS; i-- && !table.end;)
        table = find_table_in(layout, layout->readable[i]);
    return table;
}

static void sift_down(struct index_pair *pairs, size_t parent, size_t count)
{
    struct index_pair moved = pairs[parent];
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && pairs[child + 1].start > pairs[child].start;
        if (pairs[child].start <= moved.start)
            break;
        pairs[parent] = pairs[child];
    }
    pairs[parent] = moved;
}

static void sort(struct index_pair *pairs, size_t count)
{
    for (size_t i = count / 2; i--;)
        sift_down(pairs, i, count);
    while (count-- > 1) {
        struct index_pair last = pairs[count];
        pairs[count] = pairs[0];
        pairs[0] = last;
        sift_down(pairs, 0, count);
    }
}

static const struct built_index *build(const struct module_layout *layout)
{
    struct range table = find_table(layout);
    size_t count = list_functions(layout, table, NULL, SIZE_MAX);
    struct built_index *index =
        count ? sys_map(sizeof *index + count * sizeof *index->pairs) : NULL;
    if (!index)
        return &no_table;
    index->count = list_functions(layout, table, index->pairs, count);
    sort(index->pairs, index->count);
    return index;
}

static bool read_header(const struct module *module, bool is_pinned, struct header *ret)
{
    uintptr_t address = module->layout.eh_frame_header;
    if (is_pinned && module_readable_size(module, address) >= sizeof *ret)
        memcpy(ret, (const void *)address, sizeof *ret);
    else if (!peek(address, ret, sizeof *ret))
        return false;
    return ret->encodings == USUAL_ENCODINGS && address % sizeof(int32_t) == 0;
}

// Two threads may build the same index at once, which only costs memory.
struct table_index table_index_of(struct module *module, bool is_pinned)
{
    const struct module_layout *layout = &module->layout;
    struct header header;
    if (read_header(module, is_pinned, &header))
        return (struct table_index){layout->eh_frame_header,
                                    layout->eh_frame_header + sizeof header, header.count};
    const struct built_index *index = atomic_load(&module->built_index);
    if (!index) {
        index = layout->is_go ? &no_table : build(layout);
        atomic_store(&module->built_index, index);
    }
    return (struct table_index){layout->whole.start, (uintptr_t)index->pairs, index->count};
}
