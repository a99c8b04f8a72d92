#include "views/process_rows.h"

#include <math.h>

enum {
    ALWAYS_SHOWN = 10, // of the longest, if they have a tenth of what others need
};

static uint64_t duration_of(const struct process_node *node)
{
    return node->end_ns - node->start_ns;
}

static int compare_descending(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

static uint64_t least_duration(const struct process_tree *tree, double min_percent)
{
    uint64_t asked_ns =
        (uint64_t)((double)(tree->end_ns - tree->begin_ns) * fmin(min_percent, 100) / 100);
    ARRAY(uint64_t) jobs = {0};
    for (uint32_t i = tree->root; (i = process_tree_next(tree, i, true)) != NO_INDEX;)
        if (tree->nodes[i].first_child == NO_INDEX)
            array_push(&jobs, duration_of(&tree->nodes[i]));
    array_sort(&jobs, compare_descending);
    bool has_enough =
        jobs.count <= ALWAYS_SHOWN || jobs.items[0] >= asked_ns || min_percent > VIEW_MIN_PERCENT;
    uint64_t least_ns = has_enough ? asked_ns : larger(jobs.items[ALWAYS_SHOWN - 1], asked_ns / 10);
    array_free(&jobs);
    return least_ns;
}

static void choose(const struct process_tree *tree, const struct view_options *options,
                   bool *has_row)
{
    uint64_t least_ns = least_duration(tree, options->min_percent);
    double least_cpu_ns =
        (double)tree->nodes[tree->root].family_cpu_ns * options->min_percent / 100;
    for (uint32_t i = tree->root; i-- > 0;) {
        const struct process_node *node = &tree->nodes[i];
        if (!node->is_in_tree || (options->depth && node->depth >= options->depth))
            continue;
        has_row[i] |= duration_of(node) >= least_ns ||
                      (node->cpu_ns && (double)node->family_cpu_ns >= least_cpu_ns);
        has_row[node->parent] |= has_row[i];
    }
}

// Those of a process's children that have no row, summed with their descendants.
static struct process_row fold(const struct process_tree *tree, const bool *has_row,
                               uint32_t parent)
{
    const struct process_node *nodes = tree->nodes;
    struct process_row row = {.start_ns = UINT64_MAX};
    for (uint32_t child = nodes[parent].first_child; child != NO_INDEX;
         child = nodes[child].next_sibling) {
        if (has_row[child])
            continue;
        if (!row.folded_count || duration_of(&nodes[child]) > duration_of(&nodes[row.process]))
            row.process = child;
        row.depth = nodes[child].depth;
        row.start_ns = smaller(row.start_ns, nodes[child].start_ns);
        row.end_ns = larger(row.end_ns, nodes[child].end_ns);
        row.cpu_ns += nodes[child].family_cpu_ns;
        for (uint32_t i = child, end = process_tree_next(tree, child, false); i != end;
             i = process_tree_next(tree, i, true)) {
            row.folded_count++;
            row.weight += nodes[i].weight;
        }
    }
    return row;
}

struct process_rows process_rows_make(const struct process_tree *tree,
                                      const struct view_options *options)
{
    struct process_rows made = {.has_row = mem_alloc((size_t)tree->root + 1, sizeof *made.has_row)};
    ARRAY(struct process_row) pending = {0}; // folded rows, which follow their siblings
    choose(tree, options, made.has_row);
    double least_ns = (double)(tree->end_ns - tree->begin_ns) * options->min_percent / 100;
    for (uint32_t i = tree->root; i != NO_INDEX;
         i = process_tree_next(tree, i, i == tree->root || made.has_row[i])) {
        const struct process_node *node = &tree->nodes[i];
        if (i != tree->root && !made.has_row[i])
            continue;
        for (; pending.count && pending.items[pending.count - 1].depth > node->depth;
             pending.count--)
            array_push(&made.rows, pending.items[pending.count - 1]);
        struct process_row folded = fold(tree, made.has_row, i);
        struct process_row row = {
            i, node->depth, 0, 0, node->start_ns, node->end_ns, node->cpu_ns, node->weight};
        if (folded.folded_count &&
            (i == tree->root || (double)folded.cpu_ns >= least_ns / 2 || folded.folded_count > 2)) {
            array_push(&pending, folded);
        } else {
            row.hidden_count = folded.folded_count;
            row.cpu_ns += folded.cpu_ns;
            row.weight += folded.weight;
        }
        if (i != tree->root)
            array_push(&made.rows, row);
    }
    for (; pending.count; pending.count--)
        array_push(&made.rows, pending.items[pending.count - 1]);
    array_free(&pending);
    return made;
}

void process_rows_free(struct process_rows *rows)
{
    array_free(&rows->rows);
    free(rows->has_row);
}
