// The call tree, with branches that open and close.
#include "interactive/pane.h"
#include "interactive/tree_search.h"
#include "recording/catalog.h"

enum {
    COLUMNS_BESIDE_INDENT = 56
};

struct branches {
    const struct call_tree *tree;
    bool *is_open;       // by node
    struct id_list rows; // the nodes that can be seen
    struct list_cursor cursor;
};

static void reveal(struct branches *branches, struct scene *scene, uint32_t chosen)
{
    const struct call_tree *tree = branches->tree;
    for (uint32_t node = chosen; node;)
        branches->is_open[node = tree->nodes.items[node].parent] = true;
    branches->rows.count = 0;
    for (uint32_t node = 0; (node = call_tree_next(tree, node, branches->is_open[node]));) {
        branches->cursor.row = node == chosen ? branches->rows.count : branches->cursor.row;
        array_push(&branches->rows, node);
    }
    scene->function = call_tree_subject(tree, chosen)->key;
}

static void open_tree(void *state, struct scene *scene)
{
    struct branches *branches = state;
    branches->tree = scene_tree(scene);
    branches->is_open = mem_alloc(branches->tree->nodes.count, sizeof *branches->is_open);
    reveal(branches, scene, tree_node_of_function(scene));
}

static void close_tree(void *state)
{
    struct branches *branches = state;
    free(branches->is_open);
    array_free(&branches->rows);
}

// A tree too deep for the window is shifted left, with the selected row.
static void draw_tree(void *state, struct scene *scene, struct canvas *canvas, size_t rows)
{
    struct branches *branches = state;
    const struct profile *profile = scene->now->profile;
    const struct call_node *nodes = branches->tree->nodes.items;
    size_t shown = cursor_fit(&branches->cursor, branches->rows.count, excess(rows, 1));
    size_t widest = larger(excess(canvas->columns, COLUMNS_BESIDE_INDENT), 4);
    size_t shift = excess(nodes[branches->rows.items[branches->cursor.row]].depth, widest);
    struct table table = {.selected_row = branches->cursor.row - branches->cursor.first + 1};
    table_add_column(&table, "Total%", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Total", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Self%", COLUMN_NUMBER, COLUMN_USEFUL);
    table_add_column(&table, "Call tree", COLUMN_NAME, COLUMN_ESSENTIAL);
    table_add_column(&table, "Module", COLUMN_MODULE, COLUMN_EXTRA);
    for (size_t i = 0; i < shown; i++) {
        uint32_t index = branches->rows.items[branches->cursor.first + i];
        const struct call_node *node = &nodes[index];
        const struct profile_function *function =
            call_tree_subject(branches->tree, index)->function;
        const char *lead =
            arena_printf(&table.texts, "%*s%c ", (int)excess(node->depth - 1, shift), "",
                         !node->first_child         ? ' '
                         : branches->is_open[index] ? '-'
                                                    : '+');
        view_add_share(&table, node->total, profile->total.weight, false);
        view_add_weight(&table, profile->event, node->total);
        view_add_share(&table, node->self, profile->total.weight, true);
        table_add_cell(&table,
                       (struct cell){lead, function->label, node->is_inlined ? "(inlined)" : NULL,
                                     style_of_share(node->self, profile->total.weight), false});
        table_add(&table, STYLE_FAINT, profile->modules.items[function->module].name);
    }
    table_flush(&table, canvas);
}

// Goes on through the calls that have most of their caller.
static void open_branch(struct branches *branches, uint32_t node)
{
    const struct call_node *nodes = branches->tree->nodes.items;
    for (bool goes_on = true; goes_on && node; node = nodes[node].first_child) {
        branches->is_open[node] = true;
        goes_on = nodes[nodes[node].first_child].total >= nodes[node].total / 10 * 9;
    }
}

static enum pane_reply press_tree(void *state, struct scene *scene, int key)
{
    struct branches *branches = state;
    uint32_t node = branches->rows.items[branches->cursor.row];
    const struct call_node *chosen = &branches->tree->nodes.items[node];
    bool is_open = branches->is_open[node] && chosen->first_child;
    if (cursor_press(&branches->cursor, key, branches->rows.count)) {
        scene->function =
            call_tree_subject(branches->tree, branches->rows.items[branches->cursor.row])->key;
        return PANE_DONE;
    }
    if (key == PANE_FIND || key == PANE_FIND_NEXT)
        node = tree_find(scene, key == PANE_FIND_NEXT ? node : 0);
    else if (is_open && (key_enters(key) || key == SCREEN_KEY_LEFT))
        branches->is_open[node] = false;
    else if (key_enters(key) || key == SCREEN_KEY_RIGHT)
        open_branch(branches, node);
    else
        node = key == SCREEN_KEY_LEFT ? chosen->parent : 0;
    if (node)
        reveal(branches, scene, node);
    return node ? PANE_DONE : PANE_IGNORED;
}

const struct pane tree_pane = {
    "Tree",    "Right open  Left close", sizeof(struct branches), open_tree, close_tree, draw_tree,
    press_tree};
