#include "analysis/process_tree.h"

#include "health/outcome.h"

#include <math.h>

// A process may be taken to start this long before the one that it follows has written its end.
#define START_SLACK_NS (NS_PER_MS / 2)

static bool selects_samples(const struct selection *selection)
{
    struct selection rest = *selection;
    rest.pids = rest.pid_trees = (struct pid_set){0};
    rest.from = rest.to = (struct time_bound){0};
    return selects_a_part(&rest);
}

static void add_processes(struct process_tree *tree, const struct recording *recording)
{
    const struct catalog *catalog = tree->catalog;
    bool needs_weight = selects_samples(recording->selection);
    for (uint32_t i = 0; i < tree->root; i++) {
        const struct process *process = &catalog->processes.items[i];
        const struct run *run = catalog_run_of(catalog, process->first_image);
        struct time_range range = recording_range(recording, run);
        struct process_node *node = &tree->nodes[i];
        enum process_outcome outcome = process_outcome(recording, i);
        bool lives_on = outcome == OUTCOME_RUNNING || outcome == OUTCOME_CONTINUED;
        node->start_ns = process->start_ns;
        node->end_ns = larger(process->end_ns, lives_on ? run->end_ns : 0);
        node->cpu_ns = process_cpu_time(catalog, i);
        node->is_in_tree = process_first_image(catalog, i)->has_record &&
                           node->end_ns >= range.from_ns && node->start_ns <= range.to_ns &&
                           (needs_weight ? node->weight != 0
                                         : selection_takes_image(recording->selection, catalog,
                                                                 process->last_image));
        if (node->is_in_tree) {
            tree->begin_ns = smaller(tree->begin_ns, larger(node->start_ns, range.from_ns));
            tree->end_ns = larger(tree->end_ns, smaller(node->end_ns, range.to_ns));
        }
    }
    tree->begin_ns = smaller(tree->begin_ns, tree->end_ns);
}

// From the youngest, so that each list comes out in order.
static void link_processes(struct process_tree *tree, const struct selection *selection)
{
    const struct selection of_pids = {.pids = selection->pids, .pid_trees = selection->pid_trees};
    for (uint32_t i = tree->root; i-- > 0;) {
        struct process_node *node = &tree->nodes[i];
        uint32_t parent = tree->catalog->processes.items[i].parent;
        if (!node->is_in_tree)
            continue;
        bool has_parent = parent != NO_INDEX &&
                          selection_takes_image(&of_pids, tree->catalog,
                                                tree->catalog->processes.items[parent].last_image);
        node->parent = has_parent ? parent : tree->root;
        node->next_sibling = tree->nodes[node->parent].first_child;
        node->family_cpu_ns += node->cpu_ns;
        tree->nodes[node->parent].first_child = i;
        tree->nodes[node->parent].family_cpu_ns += node->family_cpu_ns;
        tree->nodes[node->parent].is_in_tree = true;
        tree->count++;
    }
}

static int compare_ends(const void *left, const void *right, void *context)
{
    const struct process_node *nodes = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return nodes[a].end_ns != nodes[b].end_ns ? COMPARE(nodes[b].end_ns, nodes[a].end_ns)
                                              : COMPARE(b, a);
}

static void continue_chain(struct process_tree *tree, uint32_t parent)
{
    struct process_node *nodes = tree->nodes;
    struct id_list children = {0};
    for (uint32_t child = nodes[parent].first_child; child != NO_INDEX;
         child = nodes[child].next_sibling)
        array_push(&children, child);
    if (children.count)
        qsort_r(children.items, children.count, sizeof *children.items, compare_ends, nodes);
    uint64_t latest_ns = nodes[parent].end_ns;
    for (size_t i = 0; i < children.count; i++) {
        struct process_node *child = &nodes[children.items[i]];
        child->is_on_chain =
            excess(child->end_ns, latest_ns) <= START_SLACK_NS && child->start_ns < latest_ns;
        latest_ns = child->is_on_chain ? child->start_ns : latest_ns;
    }
    array_free(&children);
}

struct process_tree process_tree_make(const struct recording *recording,
                                      const struct profile *profile)
{
    const struct catalog *catalog = &recording->catalog;
    struct process_tree tree = {.catalog = catalog,
                                .nodes =
                                    mem_alloc(catalog->processes.count + 1, sizeof *tree.nodes),
                                .root = (uint32_t)catalog->processes.count,
                                .begin_ns = UINT64_MAX};
    for (uint32_t i = 0; i <= tree.root; i++)
        tree.nodes[i] = (struct process_node){
            .parent = NO_INDEX, .first_child = NO_INDEX, .next_sibling = NO_INDEX};
    for (const struct profile_row *row = profile->rows.items; row != array_end(&profile->rows);
         row++)
        tree.nodes[profile->processes.items[profile->threads.items[row->thread].process].source]
            .weight += row->amount.weight;
    add_processes(&tree, recording);
    link_processes(&tree, recording->selection);
    tree.nodes[tree.root].end_ns = UINT64_MAX;
    tree.nodes[tree.root].is_on_chain = true;
    for (uint32_t i = tree.root; i != NO_INDEX; i = process_tree_next(&tree, i, true)) {
        if (i != tree.root && tree.nodes[i].parent != tree.root)
            tree.nodes[i].depth = tree.nodes[tree.nodes[i].parent].depth + 1;
        if (tree.nodes[i].is_on_chain)
            continue_chain(&tree, i);
    }
    return tree;
}

void process_tree_free(struct process_tree *tree)
{
    free(tree->nodes);
}

uint32_t process_tree_next(const struct process_tree *tree, uint32_t node, bool descend)
{
    if (descend && tree->nodes[node].first_child != NO_INDEX)
        return tree->nodes[node].first_child;
    while (node != NO_INDEX && tree->nodes[node].next_sibling == NO_INDEX)
        node = tree->nodes[node].parent;
    return node == NO_INDEX ? NO_INDEX : tree->nodes[node].next_sibling;
}

struct birth_or_death {
    uint64_t time_ns;
    uint32_t node;
    bool is_birth;
};

static int compare_times(const void *left, const void *right)
{
    const struct birth_or_death *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(b->is_birth, a->is_birth);
}

static void add_to_slices(const struct process_tree *tree, uint64_t from_ns, uint64_t to_ns,
                          size_t jobs, double *slices, size_t slice_count)
{
    double from =
        share_of(from_ns - tree->begin_ns, tree->end_ns - tree->begin_ns) * (double)slice_count;
    double to =
        share_of(to_ns - tree->begin_ns, tree->end_ns - tree->begin_ns) * (double)slice_count;
    for (size_t i = (size_t)from; i < slice_count && (double)i < to; i++)
        slices[i] += (double)jobs * (fmin(to, (double)i + 1) - fmax(from, (double)i));
}

struct process_load process_tree_load(const struct process_tree *tree, double *slices,
                                      size_t slice_count)
{
    ARRAY(struct birth_or_death) events = {0};
    for (uint32_t i = tree->root; (i = process_tree_next(tree, i, true)) != NO_INDEX;) {
        array_push(&events, ((struct birth_or_death){tree->nodes[i].start_ns, i, true}));
        array_push(&events, ((struct birth_or_death){tree->nodes[i].end_ns, i, false}));
    }
    array_sort(&events, compare_times);
    struct life {
        bool is_alive;
        size_t children;
    } *lives = mem_alloc((size_t)tree->root + 1, sizeof *lives);
    struct process_load load = {0};
    size_t jobs = 0;
    uint64_t since_ns = tree->begin_ns;
    memset(slices, 0, slice_count * sizeof *slices);
    for (const struct birth_or_death *event = events.items; event != array_end(&events); event++) {
        uint64_t now_ns = smaller(larger(event->time_ns, since_ns), tree->end_ns);
        add_to_slices(tree, since_ns, now_ns, jobs, slices, slice_count);
        load.most =
            now_ns - since_ns > START_SLACK_NS || !load.most ? larger(load.most, jobs) : load.most;
        since_ns = now_ns;
        struct life *own = &lives[event->node], *parent = &lives[tree->nodes[event->node].parent];
        jobs -= (size_t)(own->is_alive && !own->children) + (parent->is_alive && !parent->children);
        own->is_alive = event->is_birth;
        parent->children = event->is_birth ? parent->children + 1 : parent->children - 1;
        jobs += (size_t)(own->is_alive && !own->children) + (parent->is_alive && !parent->children);
    }
    for (size_t i = 0; i < slice_count; i++)
        load.mean += slices[i] / (double)slice_count;
    free(lives);
    array_free(&events);
    return load;
}
