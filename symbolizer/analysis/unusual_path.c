#include "analysis/unusual_path.h"

#include "recording/catalog.h"

// A path goes on while its function has this much of the absence, and of its caller.
#define LEAST_SHARE 0.2
#define LEAST_SHARE_OF_CALLER 0.4
// A function is unusual if its share is so many times what it is in the usual work.
#define UNUSUAL_FACTOR 3

static void add_weight(const struct thread_time *time, const struct timed_sample *sample,
                       struct map *weights)
{
    for (uint32_t node = thread_time_node(time, sample); node;
         node = time->tree->nodes.items[node].parent)
        *map_at(weights, node, 0) += sample->weight;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t longest_usual(const struct absence_list *absences)
{
    if (absences->count == 0)
        return 0;
    uint64_t *lengths = mem_alloc(absences->count, sizeof *lengths);
    for (size_t i = 0; i < absences->count; i++)
        lengths[i] = absence_length(&absences->items[i]);
    qsort(lengths, absences->count, sizeof *lengths, compare_numbers);
    uint64_t median = lengths[(absences->count - 1) / 2], longest = lengths[absences->count - 1];
    free(lengths);
    return smaller(2 * median, longest / 2);
}

struct usual_work usual_work_of(const struct thread_time *time, const struct absence_list *absences)
{
    struct usual_work usual = {0};
    uint64_t longest_ns = longest_usual(absences);
    for (const struct absence_span *each = absences->items;
         each != absences->items + absences->count; each++)
        for (size_t i = 0; i < each->count && absence_length(each) <= longest_ns; i++) {
            add_weight(time, &each->samples[i], &usual.weights);
            usual.total += each->samples[i].weight;
        }
    usual.total = larger(usual.total, 1);
    for (size_t i = 0; i < time->count; i++) {
        uint32_t node = usual_waits_hold(time->waits, &time->samples[i])
                            ? thread_time_node(time, &time->samples[i])
                            : 0;
        for (; node; node = time->tree->nodes.items[node].parent)
            *map_at(&usual.weights, node, 0) = usual.total;
    }
    return usual;
}

static double usual_share(const struct usual_work *usual, uint32_t node)
{
    const uint64_t *weight = map_find(&usual->weights, node, 0);
    return weight ? share_of(*weight, usual->total) : 0;
}

// By node, the callee to follow: the heaviest, but an unusual one before any other.
static struct map choose_callees(const struct call_tree *tree, const struct usual_work *usual,
                                 const struct map *weights, uint64_t total)
{
    struct map callees = {0}, scores = {0};
    for (const struct map_entry *entry = NULL; (entry = map_next(weights, entry));) {
        uint32_t node = (uint32_t)entry->key, parent = tree->nodes.items[node].parent;
        double share = share_of(entry->value, total);
        bool is_unusual = share >= UNUSUAL_FACTOR * usual_share(usual, node);
        uint64_t score = entry->value + (is_unusual ? total : 0),
                 *best = map_at(&scores, parent, 0);
        if (share < LEAST_SHARE || score < *best ||
            (score == *best && node > *map_at(&callees, parent, 0)))
            continue;
        *best = score;
        *map_at(&callees, parent, 0) = node;
    }
    map_free(&scores);
    return callees;
}

struct unusual_path unusual_path_of(const struct thread_time *time, const struct usual_work *usual,
                                    const struct absence_span *absence)
{
    struct map weights = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < absence->count; i++) {
        add_weight(time, &absence->samples[i], &weights);
        total += absence->samples[i].weight;
    }
    struct map callees = choose_callees(time->tree, usual, &weights, total);
    struct unusual_path path = {.first_unusual = SIZE_MAX};
    uint64_t caller_weight = total;
    for (const uint64_t *next = map_find(&callees, 0, 0); next;
         next = map_find(&callees, *next, 0)) {
        uint64_t weight = *map_find(&weights, *next, 0);
        bool has_unusual = path.first_unusual != SIZE_MAX;
        if (has_unusual && share_of(weight, caller_weight) < LEAST_SHARE_OF_CALLER)
            break;
        if (!has_unusual &&
            share_of(weight, total) >= UNUSUAL_FACTOR * usual_share(usual, (uint32_t)*next))
            path.first_unusual = path.functions.count;
        path.weight = has_unusual ? path.weight : weight;
        array_push(&path.functions, call_tree_subject(time->tree, (uint32_t)*next)->key);
        caller_weight = weight;
    }
    path.first_unusual = smaller(path.first_unusual, path.functions.count);
    map_free(&weights);
    map_free(&callees);
    return path;
}
