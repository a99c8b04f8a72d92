#include "store/generated.h"

#include "os/clock.h"
#include "os/lock.h"
#include "os/shelter.h"
#include "store/sources.h"
#include "unwind/modules.h"

enum {
    GRANULE = 512,
    BUCKET_COUNT = 1 << 16,
    NODE_COUNT = 1 << 20,
    LONGEST_CHAIN = 256,
    READ_ATTEMPTS = 3,
};

// A piece of code has one in the bucket of each granule that it touches.
struct node {
    _Atomic uintptr_t start;
    _Atomic uint32_t size, name, next;
};

struct bucket {
    atomic_uint changes; // odd during one. A reader that sees it move may have met a reused node
    _Atomic uint32_t first;
};

struct change {
    struct range code;
    uint32_t name; // 0 only removes
    bool nests;
};

static struct table {
    struct bucket buckets[BUCKET_COUNT];
    struct node nodes[NODE_COUNT]; // 0 is none
    // Around the code that was named within a module, as V8's builtins are.
    _Atomic uintptr_t module_start, module_end;
} * _Atomic table;

static struct lock writer_lock;
static uint32_t last_node, first_free;

bool generated_begin(void)
{
    if (!table && sources_begin())
        table = sys_map(sizeof *table);
    return table;
}

static struct bucket *bucket_of(uintptr_t address)
{
    return &table->buckets[(address / GRANULE ^ address >> 32) % BUCKET_COUNT];
}

static bool is_replaced(const struct node *node, const struct change *change)
{
    struct range code = change->code;
    if (change->nests)
        return node->start == code.start && node->size == code.end - code.start;
    return node->start < code.end && node->start + node->size > code.start;
}

static void change_bucket(struct bucket *bucket, const struct change *change)
{
    bucket->changes++;
    for (_Atomic uint32_t *link = &bucket->first; *link;) {
        uint32_t id = *link;
        if (!is_replaced(&table->nodes[id], change)) {
            link = &table->nodes[id].next;
            continue;
        }
        *link = table->nodes[id].next;
        table->nodes[id].next = first_free;
        first_free = id;
    }
    if (change->name && (first_free || last_node + 1 < NODE_COUNT)) {
        uint32_t id = first_free ? first_free : ++last_node;
        struct node *node = &table->nodes[id];
        first_free = node->next;
        node->start = change->code.start;
        node->size = (uint32_t)(change->code.end - change->code.start);
        node->name = change->name;
        node->next = bucket->first;
        bucket->first = id;
    }
    bucket->changes++;
}

static void apply(void *argument)
{
    const struct change *change = argument;
    struct range code = change->code;
    bool is_in_module = modules_find(code.start);
    lock_acquire(&writer_lock);
    if (is_in_module) {
        table->module_start = min_u64(table->module_start - 1, code.start - 1) + 1;
        table->module_end = max_u64(table->module_end, code.end);
    }
    for (uintptr_t at = code.start - code.start % GRANULE; at < code.end; at += GRANULE)
        change_bucket(bucket_of(at), change);
    lock_release(&writer_lock);
}

void generated_add(struct range code, struct bytes name, bool nests)
{
    name.size = min_u64(name.size, SOURCE_MAX_TEXT_SIZE);
    if (code.start < code.end && code.end - code.start < 1ULL << GENERATED_OFFSET_BITS)
        shelter_run(apply, &(struct change){code, sources_intern_text(name), nests});
}

// The smallest piece of code that holds the address. Its name is 0 if there is none.
static struct change find(uintptr_t address)
{
    const struct bucket *bucket = bucket_of(address);
    for (unsigned attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        struct change found = {.code = {0, UINTPTR_MAX}};
        unsigned changes = bucket->changes, length = 0;
        for (uint32_t id = bucket->first; id && length++ < LONGEST_CHAIN;
             id = table->nodes[id].next) {
            uintptr_t start = table->nodes[id].start, size = table->nodes[id].size;
            if (address - start < size && size < found.code.end - found.code.start)
                found = (struct change){{start, start + size}, table->nodes[id].name, false};
        }
        if (changes % 2 == 0 && changes == bucket->changes)
            return found;
    }
    return (struct change){.name = 0};
}

void generated_remove(uintptr_t start)
{
    struct change found = find(start);
    if (found.name && found.code.start == start)
        shelter_run(apply, &(struct change){.code = found.code});
}

frame_t generated_name(frame_t frame)
{
    uintptr_t address = frame_address(frame);
    if (!table || frame_kind(frame) > FRAME_EXACT ||
        (frame_module(frame) && (address < table->module_start || address > table->module_end)))
        return frame;
    struct change found = find(address - (frame_kind(frame) == FRAME_RETURN));
    struct source_line line = {.name = found.name,
                               .first_line = (uint32_t)(found.code.start >> 32),
                               .line = (uint32_t)found.code.start};
    uint32_t id = found.name ? sources_intern_line(&line) : 0;
    if (!id)
        return frame;
    sources_use(id);
    return frame_of_generated(
        (struct generated_place){id, frame_kind(frame), address - found.code.start});
}

// A change that another thread had begun only leaves its bucket without names.
void generated_after_fork(void)
{
    lock_reset(&writer_lock);
}
