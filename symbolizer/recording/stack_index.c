#include "recording/stack_index.h"

enum {
    KNOWN_COUNT = 1 << 16
};

// Digests are trusted without a look at the frames. They have 64 bits and a seed that no file can
// foresee, so a billion look-ups go wrong in one run of 300,000.
struct known_stack {
    uint64_t digest;
    uint32_t stack;
};

void stack_index_init(struct stack_index *index)
{
    *index = (struct stack_index){.known = mem_alloc(KNOWN_COUNT, sizeof *index->known)};
    stack_tree_init(&index->tree);
}

void stack_index_free(struct stack_index *index)
{
    stack_tree_free(&index->tree);
    array_free(&index->new_sites);
    free(index->known);
    index->known = NULL;
}

static struct known_stack *place_of(const struct stack_index *index, uint64_t digest)
{
    return &index->known[digest % KNOWN_COUNT];
}

uint32_t stack_index_add(struct stack_index *index, struct catalog *catalog, struct reader *reader,
                         const struct reading *reading)
{
    const struct sample *sample = reading->sample;
    const uint64_t *digests = reader_digests(reader);
    uint32_t stack = 0, fresh = 0;
    index->new_sites.count = 0;
    for (; fresh < sample->frames_count; fresh++) {
        const struct known_stack *known = place_of(index, digests[fresh]);
        if (known->digest == digests[fresh] && (stack = known->stack))
            break;
        array_push(&index->new_sites, catalog_site(catalog, reading->image, sample->stack[fresh]));
    }
    while (fresh--) {
        stack = stack_tree_child(&index->tree, stack, index->new_sites.items[fresh]);
        *place_of(index, digests[fresh]) = (struct known_stack){digests[fresh], stack};
    }
    return stack;
}
