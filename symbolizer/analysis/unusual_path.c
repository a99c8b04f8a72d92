#include "analysis/unusual_path.h"

#include "recording/catalog.h"

#include <math.h>

// A path goes on while its function has this much of the absence.
#define LEAST_SHARE 0.25
// A function is unusual if its share is so many times what it is in the usual work.
#define UNUSUAL_FACTOR 3
#define FEW_SAMPLES 4
// A second key of the usual weights.
#define ON_WAY_TO_WAIT 1

static void add_weight(const struct thread_time *time, const struct timed_sample *sample,
                       uint64_t weight, struct map *weights)
{
    for (uint32_t node = thread_time_node(time, sample); node;
         node = time->tree->nodes.items[node].parent)
        *map_at(weights, node, 0) += weight;
}

// Usual is what many absences do, so a long one counts for no more than a few samples.
static void add_usual(const struct thread_time *time, const struct absence_span *absence,
                      struct usual_work *usual)
{
    double scale = fmin(1, share_of(FEW_SAMPLES * time->profile->period, absence_length(absence)));
    for (const struct timed_sample *sample = absence->samples;
         sample != absence->samples + absence->count; sample++) {
        uint64_t weight =
            usual_waits_hold(time->waits, sample) ? 0 : (uint64_t)((double)sample->weight * scale);
        add_weight(time, sample, weight, &usual->weights);
        usual->total += weight;
    }
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

// Returns the length up to which an absence is usual work.
static uint64_t judge_lengths(const struct absence_list *absences, struct usual_work *usual)
{
    if (absences->count == 0)
        return 0;
    uint64_t *lengths = mem_alloc(absences->count, sizeof *lengths);
    for (size_t i = 0; i < absences->count; i++)
        lengths[i] = absence_length(&absences->items[i]);
    qsort(lengths, absences->count, sizeof *lengths, compare_numbers);
    uint64_t median = lengths[(absences->count - 1) / 2], longest = lengths[absences->count - 1];
    free(lengths);
    // Chance exceeds that in one thread of twenty. Lengths that it makes are exponential.
    usual->least_surprise = log(20 * (double)absences->count);
    usual->chance_ns =
        (uint64_t)fmin((double)median / M_LN2 * usual->least_surprise, (double)INT64_MAX);
    return longest / 2;
}

struct usual_work usual_work_of(const struct thread_time *time, const struct absence_list *absences)
{
    struct usual_work usual = {0};
    uint64_t longest_ns = judge_lengths(absences, &usual);
    for (size_t i = 0; i < absences->count; i++)
        if (absence_length(&absences->items[i]) <= longest_ns)
            add_usual(time, &absences->items[i], &usual);
    usual.total = larger(usual.total, 1);
    for (size_t i = 0; i < time->count; i++) {
        uint32_t node = usual_waits_hold(time->waits, &time->samples[i])
                            ? thread_time_node(time, &time->samples[i])
                            : 0;
        for (; node && !map_find(&usual.weights, node, ON_WAY_TO_WAIT);
             node = time->tree->nodes.items[node].parent) {
            *map_at(&usual.weights, node, 0) = usual.total;
            map_at(&usual.weights, node, ON_WAY_TO_WAIT);
        }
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

static struct id_list follow_callees(const struct map *callees)
{
    struct id_list nodes = {0};
    for (const uint64_t *next = map_find(callees, 0, 0); next; next = map_find(callees, *next, 0))
        array_push(&nodes, (uint32_t)*next);
    return nodes;
}

// Of the functions that have most of the unusual time, the first that is rarest in the usual work,
// or the user's own that it calls. Their number if chance explains them all.
static size_t most_unusual(const struct thread_time *time, const struct usual_work *usual,
                           const struct id_list *nodes, const struct map *weights, uint64_t total)
{
    uint64_t period = larger(time->profile->period, 1), least_weight = 0;
    double least_share = share_of(period, usual->total + 2 * period), rarest = INFINITY;
    size_t found = nodes->count;
    bool has_own = false;
    for (size_t i = 0; i < nodes->count; i++) {
        uint64_t weight = *map_find(weights, nodes->items[i], 0);
        double share = share_of(weight, total), expected = usual_share(usual, nodes->items[i]);
        double surprise = share_of(weight, period) * log(share / fmax(expected, least_share));
        // A sample or two may have strayed into the usual work.
        double rarity = fmax(expected, 2 * least_share);
        bool is_own = call_tree_subject(time->tree, nodes->items[i])->function->is_mine;
        bool is_better = rarity < rarest || (is_own && !has_own);
        if (weight < least_weight || !is_better || share < UNUSUAL_FACTOR * expected ||
            surprise < usual->least_surprise)
            continue;
        least_weight = least_weight ? least_weight : weight / 5 * 4;
        rarest = rarity;
        has_own = is_own;
        found = i;
    }
    return found;
}

// The first function off the way to the usual wait.
static size_t start_of_work(const struct usual_work *usual, const struct id_list *nodes)
{
    size_t i = 0;
    while (i + 1 < nodes->count && map_find(&usual->weights, nodes->items[i], ON_WAY_TO_WAIT))
        i++;
    return i;
}

static size_t innermost_own(const struct call_tree *tree, const struct id_list *nodes, size_t first)
{
    for (size_t i = nodes->count; i-- > first;)
        if (call_tree_subject(tree, nodes->items[i])->function->is_mine &&
            !tree->nodes.items[nodes->items[i]].is_inlined)
            return i;
    return first;
}

struct unusual_path unusual_path_of(const struct thread_time *time, const struct usual_work *usual,
                                    const struct absence_span *absence)
{
    struct map weights = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < absence->count; i++) {
        add_weight(time, &absence->samples[i], absence->samples[i].weight, &weights);
        total += absence->samples[i].weight;
    }
    struct map callees = choose_callees(time->tree, usual, &weights, total);
    struct id_list nodes = follow_callees(&callees);
    struct unusual_path path = {.first_unusual =
                                    most_unusual(time, usual, &nodes, &weights, total)};
    path.culprit = path.first_unusual;
    for (size_t i = 0; i < nodes.count; i++)
        array_push(&path.functions, call_tree_subject(time->tree, nodes.items[i])->key);
    bool is_more_of_usual = path.first_unusual == nodes.count && nodes.count &&
                            absence_length(absence) > usual->chance_ns;
    if (is_more_of_usual)
        path.first_unusual = start_of_work(usual, &nodes);
    if (is_more_of_usual || usual->total < FEW_SAMPLES * time->profile->period)
        path.culprit = innermost_own(time->tree, &nodes, path.first_unusual);
    if (path.first_unusual < nodes.count) {
        path.node = nodes.items[path.culprit];
        path.weight = *map_find(&weights, path.node, 0);
    }
    array_free(&nodes);
    map_free(&weights);
    map_free(&callees);
    return path;
}
