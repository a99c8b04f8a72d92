#include "analysis/loops.h"

#include "base/stack_tree.h"

#include <string.h>

static int compare_with_instruction(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct decoded *instruction = item;
    return address < instruction->address ? -1
                                          : address - instruction->address >= instruction->size;
}

size_t instruction_at(const struct decoded_list *code, uint64_t address)
{
    const struct decoded *found = code->count
                                      ? bsearch(&address, code->items, code->count,
                                                sizeof *code->items, compare_with_instruction)
                                      : NULL;
    return found ? (size_t)(found - code->items) : code->count;
}

static size_t target_of(const struct decoded_list *code, size_t i)
{
    enum flow flow = code->items[i].flow;
    return flow == FLOW_BRANCH || flow == FLOW_JUMP ? instruction_at(code, code->items[i].target)
                                                    : code->count;
}

// Compilers also jump back from rare paths that they moved to the end, and to a shared way out.
static bool comes_around(const struct decoded_list *code, size_t first, size_t last,
                         bool *is_reached)
{
    struct id_list pending = {0};
    memset(is_reached + first, 0, last - first + 1);
    array_push(&pending, (uint32_t)first);
    while (pending.count && !is_reached[last]) {
        size_t i = pending.items[--pending.count];
        if (i < first || i > last || is_reached[i])
            continue;
        is_reached[i] = true;
        // A switch may go anywhere.
        is_reached[last] |= code->items[i].flow == FLOW_INDIRECT_JUMP && !code->items[i].data;
        if (code->items[i].flow < FLOW_JUMP)
            array_push(&pending, (uint32_t)i + 1);
        array_push(&pending, (uint32_t)target_of(code, i));
    }
    array_free(&pending);
    return is_reached[last];
}

static int compare_lengths(const void *left, const void *right)
{
    const struct loop *a = left, *b = right;
    int order = COMPARE(a->last - a->first, b->last - b->first);
    return order ? order : COMPARE(a->first, b->first);
}

struct loop_list loops_find(const struct decoded_list *code)
{
    struct loop_list loops = {0};
    bool *is_reached = mem_alloc(code->count, 1), *is_head = mem_alloc(code->count, 1);
    for (size_t last = code->count; last-- > 0;) {
        size_t first = target_of(code, last);
        if (first > last || is_head[first] || !comes_around(code, first, last, is_reached))
            continue;
        is_head[first] = true;
        array_push(&loops, ((struct loop){first, last, 0}));
    }
    array_sort(&loops, compare_lengths);
    for (struct loop *loop = loops.items; loop != array_end(&loops); loop++)
        for (const struct loop *shorter = loops.items; shorter < loop; shorter++)
            if (shorter->first <= loop->last && shorter->last >= loop->first &&
                shorter->lane >= loop->lane)
                loop->lane = shorter->lane + 1;
    free(is_reached);
    free(is_head);
    return loops;
}
