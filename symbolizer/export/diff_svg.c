#include "export/diff_svg.h"

#include "export/flame_svg.h"
#include "profile/noise.h"

#include <math.h>

enum {
    BEFORE,
    AFTER,
};

enum {
    GREW_HUE = 4,
    SHRANK_HUE = 214,
};

static const struct hsl unchanged_colour = {220, 8, 88};

// `strength` runs from 0 for no change to 1 for a path that came or went.
static struct hsl change_colour(unsigned hue, double strength)
{
    return (struct hsl){hue, 85, 88 - (unsigned)lround(24 * strength)};
}

static struct hsl describe(const void *context, const struct call_node *node, struct buffer *text)
{
    const struct profile *profile = context;
    enum profile_event event = profile->event;
    uint64_t before = node->total[BEFORE], after = node->total[AFTER];
    bool grew = after > before;
    uint64_t change = grew ? after - before : before - after;
    bool is_noise = change <= noise_of_difference(node->variance, profile->period);
    buffer_printf(text, "%s to %s (%c%s%s)", format_weight(event, before).text,
                  format_weight(event, after).text, after < before ? '-' : '+',
                  format_weight(event, change).text, change && is_noise ? ", within noise" : "");
    if (is_noise)
        return unchanged_colour;
    return change_colour(grew ? GREW_HUE : SHRANK_HUE, share_of(change, grew ? after : before));
}

void diff_svg_write(const struct profile *before, const struct profile *after, FILE *out)
{
    struct call_tree tree;
    call_tree_init(&tree, NAME_PLAINLY);
    call_tree_add(&tree, before, BEFORE, 0);
    call_tree_add(&tree, after, AFTER, 0);
    call_tree_finish(&tree);

    struct buffer title = {0};
    buffer_printf(&title, "%s: %s from ", after->program, export_quantity_name(after->event));
    describe(after, &tree.nodes.items[0], &title);
    struct flame_svg graph = {&tree, title.data, .describe = describe, .context = after};
    array_push(&graph.captions, "Each stack has the width of its greater side, so that code "
                                "which went away is seen too. Stronger colour is greater change.");
    array_push(&graph.legend, ((struct flame_key){"grew", change_colour(GREW_HUE, 1)}));
    array_push(&graph.legend, ((struct flame_key){"shrank", change_colour(SHRANK_HUE, 1)}));
    array_push(&graph.legend, ((struct flame_key){"within sampling noise", unchanged_colour}));
    flame_svg_write(&graph, out);

    array_free(&graph.legend);
    array_free(&graph.captions);
    buffer_free(&title);
    call_tree_free(&tree);
}
