#include "export/diff_svg.h"

#include "export/flame_svg.h"
#include "profile/noise.h"

#include <math.h>

enum {
    GREW_HUE = 4,
    SHRANK_HUE = 214,
};

struct diff_graph {
    struct call_tree tree;
    const struct profile *after;
    size_t run_count, runs_added;
    size_t node_count;
    double *by_run; // for each node, its weight in each run; only for several runs
    const struct spread_plan *plan;
};

static const struct hsl unchanged_colour = {220, 8, 88};

// `strength` runs from 0 for no change to 1 for a path that came or went.
static struct hsl change_colour(unsigned hue, double strength)
{
    return (struct hsl){hue, 85, 88 - (unsigned)lround(24 * strength)};
}

struct diff_graph *diff_graph_create(const struct profile *before, const struct profile *after,
                                     size_t run_count)
{
    struct diff_graph *graph = mem_alloc(1, sizeof *graph);
    call_tree_init(&graph->tree, NAME_PLAINLY);
    call_tree_add(&graph->tree, before, SIDE_OLD, 0);
    call_tree_add(&graph->tree, after, SIDE_NEW, 0);
    graph->after = after;
    graph->run_count = run_count;
    graph->node_count = graph->tree.nodes.count;
    if (run_count > SIDE_COUNT)
        graph->by_run = mem_alloc(graph->node_count, run_count * sizeof *graph->by_run);
    return graph;
}

void diff_graph_destroy(struct diff_graph *graph)
{
    if (!graph)
        return;
    call_tree_free(&graph->tree);
    free(graph->by_run);
    free(graph);
}

static double *weights_of(const struct diff_graph *graph, size_t node)
{
    return graph->by_run + node * graph->run_count;
}

void diff_graph_add_run(struct diff_graph *graph, const struct profile *run)
{
    struct call_tree *tree = &graph->tree;
    for (size_t i = 0; graph->by_run && i < run->rows.count; i++) {
        uint32_t node = call_tree_stack(tree, 0, run, run->rows.items[i].stack);
        // A path that only the run has, such as its own [unsampled], counts for its caller.
        while (node >= graph->node_count)
            node = tree->nodes.items[node].parent;
        weights_of(graph, node)[graph->runs_added] += (double)run->rows.items[i].amount.weight;
    }
    graph->runs_added++;
    // The tree must forget the profile, as the next may be at the same address.
    call_tree_stack(tree, 0, graph->after, 0);
}

// Gives each node the weights of a typical run, and turns those of each run into totals.
static void weigh_by_run(struct diff_graph *graph)
{
    graph->tree.nodes.count = graph->node_count;
    struct call_node *nodes = graph->tree.nodes.items;
    for (size_t i = 0; i < graph->node_count; i++) {
        struct spread spread = spread_of(graph->plan, weights_of(graph, i), 0);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            nodes[i].self[side] = weight_of(spread.typical[side]);
    }
    for (size_t i = graph->node_count - 1; i > 0; i--)
        for (size_t run = 0; run < graph->run_count; run++)
            weights_of(graph, nodes[i].parent)[run] += weights_of(graph, i)[run];
}

static uint64_t noise_of(const struct diff_graph *graph, const struct call_node *node)
{
    uint64_t period = graph->after->period;
    if (!graph->by_run)
        return noise_of_difference(node->variance, period);
    const double *weights = weights_of(graph, (size_t)(node - graph->tree.nodes.items));
    return weight_of(spread_of(graph->plan, weights, period > 1 ? (double)period : 0).noise);
}

static struct hsl describe(const void *context, const struct call_node *node, struct buffer *text)
{
    const struct diff_graph *graph = context;
    enum profile_event event = graph->after->event;
    uint64_t before = node->total[SIDE_OLD], after = node->total[SIDE_NEW];
    bool grew = after > before;
    uint64_t change = grew ? after - before : before - after;
    bool is_noise = change <= noise_of(graph, node);
    buffer_printf(text, "%s to %s (%c%s%s)", format_weight(event, before).text,
                  format_weight(event, after).text, after < before ? '-' : '+',
                  format_weight(event, change).text, change && is_noise ? ", within noise" : "");
    if (is_noise)
        return unchanged_colour;
    return change_colour(grew ? GREW_HUE : SHRANK_HUE, share_of(change, grew ? after : before));
}

void diff_graph_write_svg(struct diff_graph *graph, const struct spread_plan *plan, FILE *out)
{
    graph->plan = plan;
    if (graph->by_run)
        weigh_by_run(graph);
    call_tree_finish(&graph->tree);

    struct buffer title = {0};
    buffer_printf(&title, "%s: %s%s from ", graph->after->program,
                  profile_events[graph->after->event].quantity, graph->by_run ? " per run" : "");
    describe(graph, &graph->tree.nodes.items[0], &title);
    struct flame_svg svg = {&graph->tree, title.data, .describe = describe, .context = graph};
    array_push(&svg.captions, "Each stack has the width of its greater side, so that code "
                              "which went away is seen too. Stronger colour is greater change.");
    const char *unchanged =
        graph->by_run ? "within the noise between runs" : "within sampling noise";
    array_push(&svg.legend, ((struct flame_key){"grew", change_colour(GREW_HUE, 1)}));
    array_push(&svg.legend, ((struct flame_key){"shrank", change_colour(SHRANK_HUE, 1)}));
    array_push(&svg.legend, ((struct flame_key){unchanged, unchanged_colour}));
    flame_svg_write(&svg, out);

    array_free(&svg.legend);
    array_free(&svg.captions);
    buffer_free(&title);
}
