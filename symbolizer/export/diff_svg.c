// The static differential flame graph: what grew is red, what shrank is blue.
#include "export/diff_export.h"
#include "export/flame_svg.h"

#include <math.h>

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

static struct hsl describe(const void *context, uint32_t node, struct buffer *text)
{
    const struct diff_graph *graph = context;
    enum profile_event event = graph->after->event;
    const uint64_t *totals = graph->weights.items[node].sides;
    uint64_t before = totals[SIDE_OLD], after = totals[SIDE_NEW];
    bool grew = after > before;
    uint64_t change = grew ? after - before : before - after;
    bool is_noise = change <= diff_graph_noise(graph, node);
    buffer_printf(text, "%s to %s (%c%s%s)", format_weight(event, before).text,
                  format_weight(event, after).text, after < before ? '-' : '+',
                  format_weight(event, change).text, change && is_noise ? ", within noise" : "");
    if (is_noise)
        return unchanged_colour;
    return change_colour(grew ? GREW_HUE : SHRANK_HUE, share_of(change, grew ? after : before));
}

void diff_svg_write(const struct diff_request *request, FILE *out)
{
    const struct diff_graph *graph = request->graph;
    struct buffer title = {0};
    buffer_printf(&title, "%s: %s%s from ", graph->after->program,
                  profile_events[graph->after->event].quantity, graph->by_run ? " per run" : "");
    describe(graph, 0, &title);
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
