// A flame graph that grows downward, one row for each level of calls.
#include "interactive/pane.h"
#include "interactive/tree_search.h"
#include "recording/catalog.h"

enum {
    READABLE_BOX = 8
};

struct flame {
    const struct call_tree *tree;
    uint32_t chosen;
    uint32_t zoomed; // has the whole width, as its callers do
    size_t columns;
};

struct box {
    uint32_t node;
    double left; // in columns
};

struct box_list {
    struct box *items;
    size_t count, capacity;
};

static bool descends_from(const struct call_tree *tree, uint32_t node, uint32_t ancestor)
{
    while (node > ancestor)
        node = tree->nodes.items[node].parent;
    return node == ancestor;
}

static double width_of(const struct flame *flame, uint32_t node)
{
    const struct call_node *nodes = flame->tree->nodes.items;
    return (double)flame->columns * share_of(smaller(nodes[node].total, nodes[flame->zoomed].total),
                                             nodes[flame->zoomed].total);
}

// Zooms only as far as it takes to see the chosen box.
static void keep_in_sight(struct flame *flame)
{
    const struct call_node *nodes = flame->tree->nodes.items;
    while (!descends_from(flame->tree, flame->chosen, flame->zoomed))
        flame->zoomed = nodes[flame->zoomed].parent;
    if (width_of(flame, flame->chosen) >= 1)
        return;
    flame->zoomed = flame->chosen;
    while (nodes[flame->chosen].total * flame->columns >=
               nodes[nodes[flame->zoomed].parent].total * READABLE_BOX &&
           flame->zoomed)
        flame->zoomed = nodes[flame->zoomed].parent;
}

static void find_callees(const struct flame *flame, const struct box_list *level,
                         struct box_list *next)
{
    const struct call_node *nodes = flame->tree->nodes.items;
    next->count = 0;
    for (const struct box *box = level->items; box != array_end(level); box++) {
        double left = box->left;
        bool is_above_zoom = nodes[box->node].depth < nodes[flame->zoomed].depth;
        for (uint32_t child = nodes[box->node].first_child; child;
             child = nodes[child].next_sibling) {
            if (is_above_zoom && !descends_from(flame->tree, flame->zoomed, child))
                continue;
            if (width_of(flame, child) < 1)
                break;
            array_push(next, ((struct box){child, left}));
            left += width_of(flame, child);
        }
    }
}

static void draw_level(const struct flame *flame, const struct scene *scene,
                       const struct box_list *level, struct canvas *canvas)
{
    struct buffer line = {0}, text = {0};
    struct canvas coloured = *canvas;
    size_t at = 0;
    coloured.has_colour = true; // reverse video is no colour
    for (const struct box *box = level->items; box != array_end(level); box++) {
        const struct call_subject *subject = call_tree_subject(flame->tree, box->node);
        size_t left = (size_t)box->left,
               right =
                   smaller((size_t)(box->left + width_of(flame, box->node) + 1e-6), flame->columns);
        if (right <= left || left < at)
            continue;
        buffer_printf(&line, "%*s", (int)(left - at), "");
        buffer_truncate(&text, 0);
        buffer_append_char(&text, box->node == flame->chosen ? '>' : '|');
        size_t room = right - left - 1;
        size_t used = room < 3 ? 0
                               : (strstr(subject->name, "::")
                                      ? text_append_fitted_end
                                      : text_append_fitted)(&text, subject->function->name, room);
        for (; used < room; used++)
            buffer_append_char(&text, canvas->has_colour ? ' ' : '_');
        enum style style = scene_finds(scene, subject->name) ? STYLE_FOUND_BOX
                           : subject->function->is_mine      ? STYLE_OWN_BOX
                                                             : STYLE_BOX;
        canvas_append_styled(box->node == flame->chosen ? &coloured : canvas, &line,
                             box->node == flame->chosen ? STYLE_SELECTED : style, text.data);
        at = right;
    }
    canvas_put_line(canvas, buffer_text(&line));
    buffer_free(&line);
    buffer_free(&text);
}

static void open_flame(void *state, struct scene *scene)
{
    struct flame *flame = state;
    flame->tree = scene_tree(scene);
    flame->chosen = tree_node_of_function(scene);
    scene->function = call_tree_subject(flame->tree, flame->chosen)->key;
}

static void draw_flame(void *state, struct scene *scene, struct canvas *canvas, size_t rows)
{
    struct flame *flame = state;
    const struct profile *profile = scene->now->profile;
    const struct call_node *chosen = &flame->tree->nodes.items[flame->chosen];
    flame->columns = canvas->columns;
    keep_in_sight(flame);
    canvas_line(canvas, STYLE_HEADING, "%s (%s), self %s: %s",
                format_percent(chosen->total, profile->total.weight).text,
                format_weight(profile->event, chosen->total).text,
                format_percent(chosen->self, profile->total.weight).text,
                call_tree_subject(flame->tree, flame->chosen)->name);
    // Some callees stay in sight below the chosen box.
    size_t room = excess(rows, 1), first = excess(chosen->depth + room / 3, room);
    struct box_list levels[2] = {0};
    array_push(&levels[0], (struct box){0});
    for (size_t depth = 0; depth < first + room && levels[depth % 2].count; depth++) {
        find_callees(flame, &levels[depth % 2], &levels[(depth + 1) % 2]);
        if (depth >= first)
            draw_level(flame, scene, &levels[(depth + 1) % 2], canvas);
    }
    array_free(&levels[0]);
    array_free(&levels[1]);
}

// The box beside it in its row, whoever calls that.
static uint32_t beside(const struct flame *flame, bool is_to_left)
{
    const struct call_node *nodes = flame->tree->nodes.items;
    uint32_t before = 0, depth = nodes[flame->chosen].depth;
    for (uint32_t node = 0;
         (node = call_tree_next(flame->tree, node,
                                nodes[node].depth < depth &&
                                    (node == 0 || width_of(flame, node) >= 1)));) {
        bool is_seen =
            descends_from(flame->tree, node, flame->zoomed) && width_of(flame, node) >= 1;
        if (nodes[node].depth != depth ||
            !(is_seen || nodes[node].parent == nodes[flame->chosen].parent))
            continue;
        if (is_to_left ? node == flame->chosen : before == flame->chosen)
            return is_to_left ? before : node;
        before = node;
    }
    return 0;
}

static enum pane_reply press_flame(void *state, struct scene *scene, int key)
{
    struct flame *flame = state;
    const struct call_node *chosen = &flame->tree->nodes.items[flame->chosen];
    uint32_t next = 0;
    if (key == SCREEN_KEY_UP || key == 'k') {
        next = chosen->parent;
    } else if (key == SCREEN_KEY_DOWN || key == 'j') {
        next = chosen->first_child;
    } else if (key == SCREEN_KEY_LEFT || key == SCREEN_KEY_RIGHT) {
        next = beside(flame, key == SCREEN_KEY_LEFT);
    } else if (key == PANE_FIND || key == PANE_FIND_NEXT) {
        next = tree_find(scene, key == PANE_FIND_NEXT ? flame->chosen : 0);
    } else if (key_enters(key)) {
        next = flame->zoomed = flame->chosen;
    } else if (key == KEY_ESCAPE && flame->zoomed) {
        flame->zoomed = 0;
        for (next = flame->chosen;
             width_of(flame, next) < 1 && flame->tree->nodes.items[next].parent;)
            next = flame->tree->nodes.items[next].parent;
    }
    if (!next)
        return PANE_IGNORED;
    flame->chosen = next;
    scene->function = call_tree_subject(flame->tree, next)->key;
    return PANE_DONE;
}

const struct pane flame_pane = {
    "Flame",    "Enter zoom  Esc out", sizeof(struct flame), open_flame, NULL, draw_flame,
    press_flame};
