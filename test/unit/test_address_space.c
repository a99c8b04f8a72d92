#include "random.h"
#include "recording/address_space.h"
#include "unit.h"

enum {
    BYTES = 200,
    CHANGES = 3000,
};

struct byte {
    bool is_mapped;
    const struct mapping_change *owner;
};

static void apply_to_bytes(struct byte *bytes, const struct mapping_change *change)
{
    for (struct byte *byte = bytes + change->address; byte < bytes + change->address + change->size;
         byte++) {
        if (change->kind <= MAP_CHANGE_RELEASE)
            *byte = (struct byte){change->kind != MAP_CHANGE_RELEASE,
                                  change->kind == MAP_CHANGE_TAKE ? change : NULL};
        else if (change->kind == MAP_CHANGE_CLOSE)
            byte->owner = NULL;
        else if (byte->is_mapped && !byte->owner)
            byte->owner = change;
    }
}

TEST(agrees_with_a_plain_array)
{
    static struct mapping_change changes[CHANGES];
    struct byte bytes[2 * BYTES] = {0};
    struct address_space space = {0};
    uint64_t random = 1;
    for (size_t i = 0; i < CHANGES; i++) {
        changes[i] = (struct mapping_change){.address = random_below(&random, BYTES),
                                             .size = random_below(&random, BYTES / 4),
                                             .id = i + 1,
                                             .kind = MAP_CHANGE_TAKE +
                                                     random_below(&random, MAP_CHANGE_CLOSE)};
        address_space_apply(&space, &changes[i]);
        apply_to_bytes(bytes, &changes[i]);
        uint64_t held = 0;
        for (size_t k = 0; k < COUNT_OF(bytes); k++)
            held += bytes[k].owner != NULL;
        ck_assert_uint_eq(space.held_bytes, held);
    }
    struct piece_list pieces = address_space_end(&space);
    for (size_t i = 0; i < pieces.count; i++)
        for (uint64_t k = pieces.items[i].start; k < pieces.items[i].end; k++)
            ck_assert_ptr_eq(pieces.items[i].owner, bytes[k].owner);
    array_free(&pieces);
}

TEST(what_moves_keeps_its_owner_though_another_thread_takes_its_place_first)
{
    const struct mapping_change changes[] = {
        {.kind = MAP_CHANGE_TAKE, .address = 100, .size = 10, .id = 1},
        {.kind = MAP_CHANGE_LIFT, .address = 100, .size = 10},
        {.kind = MAP_CHANGE_TAKE, .address = 100, .size = 5, .id = 2, .thread = 1},
        {.kind = MAP_CHANGE_PLACE, .address = 300, .size = 30, .id = 3},
    };
    const struct mapping_piece expected[] = {{100, 105, &changes[2], false},
                                             {300, 310, &changes[0], false},
                                             {310, 330, &changes[3], false}};
    struct address_space space = {0};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        address_space_apply(&space, &changes[i]);
    struct piece_list pieces = address_space_end(&space);
    ck_assert_uint_eq(pieces.count, COUNT_OF(expected));
    for (size_t i = 0; i < pieces.count; i++)
        ck_assert(pieces.items[i].start == expected[i].start &&
                  pieces.items[i].end == expected[i].end &&
                  pieces.items[i].owner == expected[i].owner);
    array_free(&pieces);
}
