#include "export/diff_graph.h"

#include "profile/noise.h"

static void add_side(struct diff_graph *graph, enum side side, const struct profile *profile)
{
    uint32_t *pairs = mem_alloc(profile->functions.count, sizeof *pairs);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        pairs[i] = pairing_number(&graph->pairing, side, profile, i);
    call_tree_switch_profile(&graph->tree, profile, pairs);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        uint32_t node = call_tree_add_stack(&graph->tree, 0, row->stack, 0);
        array_extend_to(&graph->weights, graph->tree.nodes.count);
        graph->weights.items[node].sides[side] += row->amount.weight;
        graph->weights.items[node].variance += row->amount.variance;
    }
    free(pairs);
}

struct diff_graph *diff_graph_create(const struct profile *before, const struct profile *after,
                                     size_t run_count)
{
    struct diff_graph *graph = mem_alloc(1, sizeof *graph);
    graph->after = after;
    graph->run_count = run_count;
    pairing_init(&graph->pairing, before, after, run_count);
    call_tree_init(&graph->tree, before, (struct call_tree_options){.key = CALL_KEY_GIVEN});
    array_extend_to(&graph->weights, 1);
    add_side(graph, SIDE_OLD, before);
    add_side(graph, SIDE_NEW, after);
    if (run_count > SIDE_COUNT)
        graph->by_run = mem_alloc(graph->weights.count, run_count * sizeof *graph->by_run);
    return graph;
}

void diff_graph_destroy(struct diff_graph *graph)
{
    if (!graph)
        return;
    call_tree_free(&graph->tree);
    pairing_free(&graph->pairing);
    array_free(&graph->weights);
    free(graph->by_run);
    free(graph);
}

static double *weights_by_run(const struct diff_graph *graph, size_t node)
{
    return graph->by_run + node * graph->run_count;
}

void diff_graph_add_run(struct diff_graph *graph, enum side side, const struct profile *run)
{
    struct call_tree *tree = &graph->tree;
    uint32_t *pairs = mem_alloc(run->functions.count, sizeof *pairs);
    for (uint32_t i = 0; i < run->functions.count; i++)
        pairs[i] = pairing_add(&graph->pairing, side, run, i);
    call_tree_switch_profile(tree, run, pairs);
    for (size_t i = 0; graph->by_run && i < run->rows.count; i++) {
        uint32_t node = call_tree_add_stack(tree, 0, run->rows.items[i].stack, 0);
        // A path that only the run has, such as its own [unsampled], counts for its caller.
        while (node >= graph->weights.count)
            node = tree->nodes.items[node].parent;
        weights_by_run(graph, node)[graph->runs_added] += (double)run->rows.items[i].amount.weight;
    }
    graph->runs_added++;
    free(pairs);
}

// The runs name the boxes, as they name the table's rows.
static void name_boxes(struct diff_graph *graph)
{
    for (size_t i = 1; i < graph->tree.subjects.count; i++) {
        struct call_subject *subject = &graph->tree.subjects.items[i];
        const struct pair *pair = &graph->pairing.pairs.items[subject->key];
        if (pair->name)
            subject->name = pair->name;
    }
}

// Gives each node the weights of a typical run, and turns those of each run into totals.
static void weigh_by_run(struct diff_graph *graph)
{
    for (size_t i = 0; i < graph->weights.count; i++) {
        struct spread spread = spread_of(graph->plan, weights_by_run(graph, i), 0);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            graph->weights.items[i].sides[side] = weight_of(spread.typical[side]);
    }
    for (size_t i = graph->weights.count - 1; i > 0; i--)
        for (size_t run = 0; run < graph->run_count; run++)
            weights_by_run(graph, graph->tree.nodes.items[i].parent)[run] +=
                weights_by_run(graph, i)[run];
}

static void size_boxes_and_sum_weights(struct diff_graph *graph)
{
    struct path_weights *weights = graph->weights.items;
    struct call_node *nodes = graph->tree.nodes.items;
    for (size_t i = 0; i < graph->weights.count; i++) {
        const uint64_t *own = weights[i].sides;
        nodes[i].self = own[SIDE_OLD] > own[SIDE_NEW] ? own[SIDE_OLD] : own[SIDE_NEW];
    }
    for (size_t i = graph->weights.count - 1; i > 0; i--) {
        struct path_weights *parent = &weights[nodes[i].parent];
        parent->variance += weights[i].variance;
        for (enum side side = 0; side < SIDE_COUNT; side++)
            parent->sides[side] += weights[i].sides[side];
    }
}

uint64_t diff_graph_noise(const struct diff_graph *graph, uint32_t node)
{
    uint64_t period = graph->after->period;
    if (!graph->by_run)
        return noise_of_difference(graph->weights.items[node].variance, period);
    const double *weights = weights_by_run(graph, node);
    return weight_of(spread_of(graph->plan, weights, period > 1 ? (double)period : 0).noise);
}

void diff_graph_finish(struct diff_graph *graph, const struct spread_plan *plan)
{
    graph->plan = plan;
    if (graph->by_run)
        weigh_by_run(graph);
    size_boxes_and_sum_weights(graph);
    name_boxes(graph);
    call_tree_finish(&graph->tree, CALL_ORDER_NAME);
}
