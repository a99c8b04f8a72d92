#include "analysis/neighbours.h"

#include "base/hash.h"
#include "base/map.h"

// What a stack has around the function's innermost call, with direct recursion as one call.
struct passage {
    const struct profile_frame *innermost; // of the whole stack
    const struct profile_frame *caller, *own, *callee;
};

struct tally_of_calls {
    struct neighbour_list *list;
    struct map places, line_weights;
};

static void add_call(struct tally_of_calls *calls, uint32_t function,
                     const struct profile_frame *caller, uint64_t weight)
{
    uint64_t *place = map_at(&calls->places, function, 0);
    if (*place == 0) {
        array_push(calls->list, ((struct neighbour){function, .call.file = ""}));
        *place = calls->list->count;
    }
    struct neighbour *neighbour = &calls->list->items[*place - 1];
    uint64_t sum = *map_at(&calls->line_weights, hash_pair((uintptr_t)caller->file, caller->line),
                           function) += weight;
    neighbour->weight += weight;
    if (caller->line && sum > neighbour->call_weight) {
        neighbour->call = (struct source_line){caller->file, caller->line};
        neighbour->call_weight = sum;
    }
}

static int compare_weights(const void *left, const void *right)
{
    const struct neighbour *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(a->function, b->function);
}

static void finish(struct tally_of_calls *calls)
{
    array_sort(calls->list, compare_weights);
    map_free(&calls->places);
    map_free(&calls->line_weights);
}

static void pass(struct passage *passage, const struct profile_frame *frame, uint32_t function)
{
    bool follows_own = passage->innermost && passage->innermost == passage->own;
    if (frame->function == function)
        *passage = (struct passage){.caller = follows_own ? passage->caller : passage->innermost,
                                    .own = frame};
    else if (follows_own)
        passage->callee = frame;
    passage->innermost = frame;
}

struct neighbours neighbours_of(const struct profile *profile, uint32_t function,
                                bool hides_inlined)
{
    struct neighbours found = {0};
    struct passage *passages = mem_alloc(profile->stacks.count, sizeof *passages);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[i].location];
        passages[i] = passages[profile->stacks.items[i].caller];
        for (uint32_t k = location->frame_count; k-- > 0;)
            if (!hides_inlined || !location->frames[k].is_inlined)
                pass(&passages[i], &location->frames[k], function);
    }
    struct tally_of_calls callers = {.list = &found.callers}, callees = {.list = &found.callees};
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct passage *passage = &passages[profile->rows.items[i].stack];
        uint64_t weight = passage->own ? profile->rows.items[i].amount.weight : 0;
        found.total += weight;
        found.self += passage->callee ? 0 : weight;
        if (weight && passage->caller)
            add_call(&callers, passage->caller->function, passage->caller, weight);
        if (weight && passage->callee)
            add_call(&callees, passage->callee->function, passage->own, weight);
    }
    finish(&callers);
    finish(&callees);
    free(passages);
    return found;
}

void neighbours_free(struct neighbours *neighbours)
{
    array_free(&neighbours->callers);
    array_free(&neighbours->callees);
}
