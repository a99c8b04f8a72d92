#include "recording/address_space.h"

#include <search.h>

// Pieces never overlap, so a range is equal to any that it meets.
static int compare_ranges(const void *left, const void *right)
{
    const struct mapping_piece *a = left, *b = right;
    return a->end <= b->start ? -1 : b->end <= a->start ? 1 : 0;
}

static int compare_starts(const void *left, const void *right)
{
    const struct mapping_piece *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static struct mapping_piece *find(const struct address_space *space, uint64_t start, uint64_t end)
{
    struct mapping_piece **found = start < end
                                       ? tfind(&(struct mapping_piece){.start = start, .end = end},
                                               &space->tree, compare_ranges)
                                       : NULL;
    return found ? *found : NULL;
}

static void count(struct address_space *space, const struct mapping_piece *piece, uint64_t bytes)
{
    if (!piece_counts(piece))
        return;
    space->held_bytes += bytes;
    if (space->keeps_journal)
        array_push(&space->journal, ((struct holding_change){piece->owner, bytes}));
}

// Where nothing is.
static void put(struct address_space *space, struct mapping_piece piece, uint64_t start,
                uint64_t end)
{
    if (start >= end)
        return;
    struct mapping_piece *kept = mem_alloc(1, sizeof *kept);
    *kept = (struct mapping_piece){start, end, piece.owner, piece.is_pool};
    if (!tsearch(kept, &space->tree, compare_ranges))
        out_of_memory();
    count(space, kept, end - start);
}

// Returns what was there, in order.
static struct piece_list cut_out(struct address_space *space, uint64_t start, uint64_t end)
{
    struct piece_list cut = {0};
    for (struct mapping_piece *found; (found = find(space, start, end));) {
        struct mapping_piece piece = *found;
        tdelete(found, &space->tree, compare_ranges);
        free(found);
        count(space, &piece, piece.start - piece.end);
        put(space, piece, piece.start, start);
        put(space, piece, end, piece.end);
        piece.start = piece.start > start ? piece.start : start;
        piece.end = piece.end < end ? piece.end : end;
        array_push(&cut, piece);
    }
    array_sort(&cut, compare_starts);
    return cut;
}

static struct lifted *lifted_by(struct address_space *space, uint32_t thread)
{
    for (size_t i = 0; i < space->lifted.count; i++)
        if (space->lifted.items[i].thread == thread)
            return &space->lifted.items[i];
    array_push(&space->lifted, ((struct lifted){.thread = thread}));
    return &space->lifted.items[space->lifted.count - 1];
}

// What moves keeps its owner, and what grows belongs to the call that grew it.
static void place(struct address_space *space, const struct mapping_change *change)
{
    struct lifted *lifted = lifted_by(space, change->thread);
    uint64_t shift = change->address - lifted->from, end = change->address + change->size;
    for (size_t i = 0; i < lifted->pieces.count; i++) {
        struct mapping_piece piece = lifted->pieces.items[i];
        put(space, piece, piece.start + shift, piece.end + shift < end ? piece.end + shift : end);
        piece.owner = piece.owner ? change : NULL;
        if (i + 1 == lifted->pieces.count)
            put(space, piece, piece.end + shift, end);
    }
    array_free(&lifted->pieces);
    *lifted = space->lifted.items[--space->lifted.count];
}

static void put_back(struct address_space *space, const struct piece_list *pieces,
                     const struct mapping_change *change)
{
    for (size_t i = 0; i < pieces->count; i++) {
        struct mapping_piece piece = pieces->items[i];
        if (change->kind == MAP_CHANGE_CLOSE)
            piece.owner = NULL;
        if (change->kind == MAP_CHANGE_OPEN && !piece.owner)
            piece.owner = change;
        piece.is_pool |= change->kind == MAP_CHANGE_POOL;
        put(space, piece, piece.start, piece.end);
    }
}

void address_space_apply(struct address_space *space, const struct mapping_change *change)
{
    uint64_t start = change->address, end = start + change->size;
    enum map_change kind = change->kind;
    const struct mapping_piece *pool = kind == MAP_CHANGE_POOL ? find(space, start, end) : NULL;
    struct piece_list cut =
        pool ? cut_out(space, pool->start, pool->end) : cut_out(space, start, end);
    if (kind == MAP_CHANGE_TAKE || kind == MAP_CHANGE_RESERVE)
        put(space, (struct mapping_piece){.owner = kind == MAP_CHANGE_TAKE ? change : NULL}, start,
            end);
    else if (kind == MAP_CHANGE_PLACE)
        place(space, change);
    else if (kind != MAP_CHANGE_RELEASE && kind != MAP_CHANGE_LIFT)
        put_back(space, &cut, change);
    if (kind == MAP_CHANGE_LIFT || kind == MAP_CHANGE_COPY) {
        struct lifted *lifted = lifted_by(space, change->thread);
        array_free(&lifted->pieces);
        *lifted = (struct lifted){change->thread, start, cut};
    } else {
        array_free(&cut);
    }
}

struct piece_list address_space_end(struct address_space *space)
{
    for (size_t i = 0; i < space->lifted.count; i++)
        array_free(&space->lifted.items[i].pieces);
    array_free(&space->lifted);
    array_free(&space->journal);
    space->keeps_journal = false;
    return cut_out(space, 0, UINT64_MAX);
}
