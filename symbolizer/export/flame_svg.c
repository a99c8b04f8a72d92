#include "export/flame_svg.h"

#include <math.h>
#include <string.h>

enum {
    PAGE_WIDTH = 1200,
    MARGIN = 12,
    GRAPH_WIDTH = PAGE_WIDTH - 2 * MARGIN,
    ROW_HEIGHT = 18,
    BASELINE = 13,
    TITLE_HEIGHT = 28,
    LABEL_PADDING = 4,
    SHORTEST_LABEL = 4,
    TITLE_COLUMNS = 110,
    KEY_COLUMNS = 28,
};

#define NARROWEST_BOX 0.25
// Of the widest common monospace fonts at 11px.
#define CHARACTER_WIDTH 6.7

struct box {
    uint32_t node;
    double x, width;
};

struct layout {
    ARRAY(struct box) boxes;
    uint32_t rows;
};

static void put_text(FILE *out, const char *text, size_t columns)
{
    struct buffer safe = {0};
    text_append_fitted(&safe, text, columns);
    for (const char *c = buffer_text(&safe); *c; c++) {
        if (*c == '<' || *c == '>' || *c == '&')
            fputs(*c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&amp;", out);
        else
            fputc(*c, out);
    }
    buffer_free(&safe);
}

// Hexadecimal, since not every SVG reader knows hsl().
static void put_fill(FILE *out, struct hsl colour)
{
    static const unsigned channel_hues[] = {0, 240, 120};
    double lightness = colour.lightness / 100.0;
    double reach = colour.saturation / 100.0 * fmin(lightness, 1 - lightness);
    fputs(" fill=\"#", out);
    for (size_t i = 0; i < COUNT_OF(channel_hues); i++) {
        double sector = (channel_hues[i] + colour.hue) % 360 / 30.0;
        double level = lightness - reach * fmax(-1, fmin(1, fmin(sector - 3, 9 - sector)));
        fprintf(out, "%02x", (unsigned)lround(255 * level));
    }
    fputc('"', out);
}

static double *sum_sizes(const struct call_tree *tree)
{
    double *sizes = mem_alloc(tree->nodes.count, sizeof *sizes);
    for (size_t i = tree->nodes.count; i-- > 0;) {
        const struct call_node *node = &tree->nodes.items[i];
        sizes[i] += (double)node->self;
        if (i)
            sizes[node->parent] += sizes[i];
    }
    return sizes;
}

static struct layout lay_out(const struct call_tree *tree)
{
    struct layout layout = {.rows = 1};
    double *sizes = sum_sizes(tree);
    double *next_child_x = mem_alloc(tree->nodes.count, sizeof *next_child_x);
    next_child_x[0] = MARGIN;
    array_push(&layout.boxes, ((struct box){0, MARGIN, GRAPH_WIDTH}));
    bool is_drawn = sizes[0] > 0;
    for (uint32_t i = 0; (i = call_tree_next(tree, i, is_drawn));) {
        const struct call_node *node = &tree->nodes.items[i];
        struct box box = {i, next_child_x[node->parent], GRAPH_WIDTH * sizes[i] / sizes[0]};
        next_child_x[i] = box.x;
        next_child_x[node->parent] += box.width;
        is_drawn = box.width >= NARROWEST_BOX;
        if (!is_drawn)
            continue;
        array_push(&layout.boxes, box);
        if (node->depth >= layout.rows)
            layout.rows = node->depth + 1;
    }
    free(next_child_x);
    free(sizes);
    return layout;
}

static void put_box(const struct flame_svg *graph, struct box box, size_t top, FILE *out)
{
    const struct call_node *node = &graph->tree->nodes.items[box.node];
    const char *name = call_tree_subject(graph->tree, box.node)->name;
    size_t y = top + (size_t)node->depth * ROW_HEIGHT;
    struct buffer details = {0};
    buffer_printf(&details, "%s%s: ", name, node->is_inlined ? " (inlined)" : "");
    struct hsl colour = graph->describe(graph->context, box.node, &details);

    fputs("<g><title>", out);
    put_text(out, details.data, SIZE_MAX);
    fprintf(out, "</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" rx=\"2\"", box.x,
            y, box.width - fmin(1, box.width / 4), ROW_HEIGHT - 1);
    put_fill(out, colour);
    fputs("/>", out);
    double columns = (box.width - 2 * LABEL_PADDING) / CHARACTER_WIDTH;
    if (columns >= SHORTEST_LABEL) {
        fprintf(out, "<text x=\"%.1f\" y=\"%zu\"%s>", box.x + LABEL_PADDING, y + BASELINE,
                node->is_inlined ? " font-style=\"italic\"" : "");
        put_text(out, name, (size_t)columns);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
    buffer_free(&details);
}

static void put_heading(const struct flame_svg *graph, FILE *out)
{
    fprintf(out, "<text x=\"%d\" y=\"%d\" font-size=\"16\" font-weight=\"bold\">", MARGIN,
            MARGIN + BASELINE);
    put_text(out, graph->title, TITLE_COLUMNS);
    fputs("</text>\n", out);
    for (size_t i = 0; i < graph->captions.count; i++) {
        fprintf(out, "<text x=\"%d\" y=\"%zu\" fill=\"#566071\">", MARGIN,
                TITLE_HEIGHT + (i + 1) * ROW_HEIGHT);
        put_text(out, graph->captions.items[i], (size_t)(GRAPH_WIDTH / CHARACTER_WIDTH));
        fputs("</text>\n", out);
    }
}

static void put_legend(const struct flame_svg *graph, size_t y, FILE *out)
{
    double x = MARGIN;
    for (size_t i = 0; i < graph->legend.count; i++) {
        const struct flame_key *key = &graph->legend.items[i];
        double width =
            2 * ROW_HEIGHT + CHARACTER_WIDTH * fmin((double)text_width(key->text), KEY_COLUMNS);
        if (x + width > PAGE_WIDTH)
            break;
        fprintf(out, "<circle cx=\"%.0f\" cy=\"%zu\" r=\"5\"", x + 5, y + ROW_HEIGHT / 2);
        put_fill(out, key->colour);
        fprintf(out, "/><text x=\"%.0f\" y=\"%zu\">", x + 15, y + BASELINE);
        put_text(out, key->text, KEY_COLUMNS);
        fputs("</text>\n", out);
        x += width;
    }
}

void flame_svg_write(const struct flame_svg *graph, FILE *out)
{
    struct layout layout = lay_out(graph->tree);
    size_t legend_top = TITLE_HEIGHT + graph->captions.count * ROW_HEIGHT + MARGIN / 2;
    size_t top = legend_top + ROW_HEIGHT + MARGIN / 2;
    size_t height = top + (size_t)layout.rows * ROW_HEIGHT + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\" font-size=\"11\" fill=\"#1a1f29\" "
            "font-family=\"ui-monospace, Menlo, Consolas, monospace\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            PAGE_WIDTH, height, PAGE_WIDTH, height);
    put_heading(graph, out);
    put_legend(graph, legend_top, out);
    for (size_t i = 0; i < layout.boxes.count; i++)
        put_box(graph, layout.boxes.items[i], top, out);
    fputs("</svg>\n", out);
    array_free(&layout.boxes);
}
