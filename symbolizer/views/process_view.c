#include "views/process_view.h"

#include "analysis/short_commands.h"
#include "health/outcome.h"
#include "views/process_rows.h"

#include <inttypes.h>
#include <math.h>

enum {
    PIPE_COLUMNS = 140,
    FIGURES_WIDTH = 32, // the pid, the start, the duration and the CPU time
    WEIGHT_WIDTH = 9,
    LEAST_BAR = 8,
    WIDEST_BAR = 60,
    DEEPEST_INDENT = 6,
    JSON_SLICES = 48,
    MOST_CHAIN_LINKS = 5,
    CHAIN_LINK_WIDTH = 36,
};

struct picture {
    const struct view_request *request;
    struct canvas *canvas;
    struct process_tree tree;
    struct process_rows rows;
    struct short_commands commands;
    size_t columns, bar_width, command_width;
    bool shows_weight;
};

static double place_of(const struct picture *picture, uint64_t time_ns)
{
    const struct process_tree *tree = &picture->tree;
    return fmin(1, share_of(excess(time_ns, tree->begin_ns), tree->end_ns - tree->begin_ns)) *
           (double)picture->bar_width;
}

static void cover(const struct picture *picture, const struct process_node *node, double *cells)
{
    double from = place_of(picture, node->start_ns), to = place_of(picture, node->end_ns);
    size_t first = smaller((size_t)from, picture->bar_width - 1);
    for (size_t i = first; i == first || (double)i < to; i++)
        cells[i] += fmax(1e-6, fmin(to, (double)i + 1) - fmax(from, (double)i));
}

static void append_bar(const struct picture *picture, const struct process_row *row,
                       struct buffer *out)
{
    static const char *const marks[2][3] = {{".", "-", "="}, {"·", "─", "█"}};
    const struct process_node *nodes = picture->tree.nodes;
    double cells[WIDEST_BAR] = {0};
    if (!row->folded_count)
        cover(picture, &nodes[row->process], cells);
    for (uint32_t i = nodes[nodes[row->process].parent].first_child;
         row->folded_count && i != NO_INDEX; i = nodes[i].next_sibling)
        if (!picture->rows.has_row[i])
            cover(picture, &nodes[i], cells);
    for (size_t i = 0; i < picture->bar_width; i++)
        buffer_append_text(
            out, cells[i] > 0
                     ? marks[picture->canvas->has_unicode][(cells[i] > 0.15) + (cells[i] > 0.6)]
                     : " ");
}

// The word that tells commands apart comes last, so a line that is still too long loses its middle.
static void append_command(struct picture *picture, uint32_t process, size_t room,
                           struct buffer *out)
{
    struct buffer text = {0};
    short_commands_append(&picture->commands, process, room, &text);
    const char *rest = strchr(buffer_text(&text), ' ');
    if (rest && text_width(text.data) > room) {
        char *program = mem_strndup(text.data, (size_t)(rest - text.data));
        rest += text_starts_with(rest, " ... ") ? strlen(" ... ") : 1;
        room -=
            text_append_fitted(out, program, larger(room / 3, excess(room, text_width(rest) + 1)));
        buffer_append_char(out, ' ');
        text_append_fitted_end(out, rest, excess(room, 1));
        free(program);
    } else {
        text_append_fitted(out, buffer_text(&text), room);
    }
    buffer_free(&text);
}

static void print_row(struct picture *picture, const struct process_row *row)
{
    const struct process_tree *tree = &picture->tree;
    const struct image *image = process_last_image(tree->catalog, row->process);
    bool is_on_chain = !row->folded_count && tree->nodes[row->process].is_on_chain;
    struct buffer line = {0}, note = {0};
    if (row->folded_count)
        buffer_printf(&line, "%7s %7s %7s", "", format_duration(row->start_ns).text, "");
    else
        buffer_printf(&line, "%7" PRIu64 " %7s %7s", image->record.pid,
                      row->start_ns ? format_duration(row->start_ns).text : "0",
                      format_duration(row->end_ns - row->start_ns).text);
    buffer_printf(&line, " %7s ", format_duration(row->cpu_ns).text);
    if (picture->shows_weight)
        buffer_printf(
            &line, "%*s ", WEIGHT_WIDTH - 1,
            row->weight ? format_weight(picture->request->profile->event, row->weight).text : "");
    append_bar(picture, row, &line);
    size_t indent = smaller(row->depth, DEEPEST_INDENT) * (picture->command_width > 40 ? 2 : 1);
    buffer_printf(&line, " %c%*s", is_on_chain ? '*' : ' ', (int)indent, "");
    enum process_outcome outcome = process_outcome(picture->request->recording, row->process);
    if (row->hidden_count)
        buffer_printf(&note, " +%zu", row->hidden_count);
    if (!row->folded_count && outcome != OUTCOME_EXITED && outcome != OUTCOME_EXITED_IMMEDIATELY)
        buffer_printf(&note, " (%s)", process_outcome_name(outcome));
    size_t room = excess(picture->command_width, indent + note.size);
    if (row->folded_count) {
        buffer_printf(&note, "[%s more: %s%s]", format_count(row->folded_count).text,
                      image->program, row->folded_count > 1 ? ", ..." : "");
        text_append_fitted(&line, note.data, room);
    } else {
        append_command(picture, row->process, room, &line);
        buffer_append_text(&line, buffer_text(&note));
    }
    canvas_line(picture->canvas,
                row->folded_count ? STYLE_FAINT
                : is_on_chain     ? STYLE_WARM
                                  : STYLE_PLAIN,
                "%s", line.data);
    buffer_free(&line);
    buffer_free(&note);
}

// To be freed.
static char *axis_of(const struct process_tree *tree, size_t width)
{
    struct quantity begin = tree->begin_ns > (tree->end_ns - tree->begin_ns) / width
                                ? format_duration(tree->begin_ns)
                                : (struct quantity){"0"};
    struct quantity end = format_duration(tree->end_ns);
    if (strlen(begin.text) + strlen(end.text) >= width)
        *begin.text = '\0';
    return mem_printf("%s%*s", begin.text, (int)(width - strlen(begin.text)), end.text);
}

static void print_load(const struct picture *picture)
{
    double slices[WIDEST_BAR];
    size_t width = smaller(larger(excess(picture->columns, 2), LEAST_BAR), WIDEST_BAR);
    struct process_load load = process_tree_load(&picture->tree, slices, width);
    char digits[WIDEST_BAR + 1] = {0}, *axis = axis_of(&picture->tree, width);
    bool is_scaled = load.most > 9;
    for (size_t i = 0; i < width; i++)
        digits[i] =
            (char)('0' + smaller(9, (size_t)lround(is_scaled ? slices[i] * 9 / (double)load.most
                                                             : slices[i])));
    canvas_paragraph(picture->canvas, STYLE_PLAIN,
                     "Running at once, without their parents: %.1f on average, at most %zu%s",
                     load.mean, load.most, is_scaled ? ", which is 9 here" : "");
    canvas_line(picture->canvas, STYLE_PLAIN, "  %s", digits);
    canvas_line(picture->canvas, STYLE_FAINT, "  %s", axis);
    free(axis);
}

static int compare_durations(const void *left, const void *right, void *context)
{
    const struct process_node *nodes = context, *a = &nodes[*(const uint32_t *)left],
                              *b = &nodes[*(const uint32_t *)right];
    int order = COMPARE(b->end_ns - b->start_ns, a->end_ns - a->start_ns);
    return order ? order : COMPARE(a, b);
}

static void print_chain(struct picture *picture)
{
    struct process_tree *tree = &picture->tree;
    struct id_list links = {0};
    for (uint32_t i = tree->root; (i = process_tree_next(tree, i, true)) != NO_INDEX;) {
        const struct process_node *node = &tree->nodes[i];
        if (node->is_on_chain &&
            (node->first_child == NO_INDEX || node->cpu_ns > node->family_cpu_ns / 2))
            array_push(&links, i);
    }
    if (links.count)
        qsort_r(links.items, links.count, sizeof *links.items, compare_durations, tree->nodes);
    struct buffer text = {0};
    for (size_t i = 0; i < links.count && i < MOST_CHAIN_LINKS; i++) {
        const struct process_node *node = &tree->nodes[links.items[i]];
        if (i && !picture->rows.has_row[links.items[i]])
            break;
        buffer_append_text(&text, i ? ", " : " Its longest: ");
        append_command(picture, links.items[i], CHAIN_LINK_WIDTH, &text);
        buffer_printf(&text, " (%s)", format_duration(node->end_ns - node->start_ns).text);
    }
    canvas_paragraph(
        picture->canvas, STYLE_PLAIN,
        "* is the chain that the run waited for: each is the last to end before the next began. "
        "That is an order in time, and need not be a dependency.%s%s",
        buffer_text(&text), text.size ? "." : "");
    buffer_free(&text);
    array_free(&links);
}

void process_tree_print(const struct view_request *request, struct canvas *canvas)
{
    struct picture picture = {
        .request = request,
        .canvas = canvas,
        .tree = process_tree_make(request->recording, request->profile),
        .columns = canvas->columns == CANVAS_UNLIMITED ? PIPE_COLUMNS : canvas->columns,
        .shows_weight = request->profile->event != PROFILE_CPU || request->profile->has_window ||
                        request->profile->total.weight != request->profile->unfiltered_weight,
    };
    size_t room =
        excess(picture.columns, FIGURES_WIDTH + 2 + (picture.shows_weight ? WEIGHT_WIDTH : 0));
    picture.bar_width = smaller(larger(room * 3 / 10, LEAST_BAR), WIDEST_BAR);
    picture.command_width = larger(excess(room, picture.bar_width), LEAST_BAR);
    picture.rows = process_rows_make(&picture.tree, request->options);
    short_commands_init(&picture.commands, picture.tree.catalog);
    char *axis = axis_of(&picture.tree, picture.bar_width);
    if (picture.tree.count)
        canvas_line(canvas, STYLE_HEADING, "%7s %7s %7s %7s %s%s  Command", "PID", "Start", "Took",
                    "CPU", picture.shows_weight ? "Selected " : "", axis);
    for (size_t i = 0; i < picture.rows.rows.count; i++)
        print_row(&picture, &picture.rows.rows.items[i]);
    if (picture.tree.count > 1) {
        canvas_blank_line(canvas);
        print_load(&picture);
        print_chain(&picture);
    }
    if (picture.tree.count > 1 && canvas->is_terminal)
        canvas_line(canvas, STYLE_FAINT,
                    "Next: sampler report with --pid-tree PID or --by program");
    free(axis);
    short_commands_free(&picture.commands);
    process_rows_free(&picture.rows);
    process_tree_free(&picture.tree);
}

static void write_process(const struct view_request *request, const struct process_tree *tree,
                          uint32_t process, struct json *json)
{
    const struct process_node *node = &tree->nodes[process];
    const struct image *image = process_last_image(tree->catalog, process);
    json_begin_object(json, NULL);
    json_uint(json, "depth", node->depth);
    json_uint(json, "pid", image->record.pid);
    json_uint(json, "parent_pid", process_first_image(tree->catalog, process)->record.parent_pid);
    json_string(json, "program", image->program);
    json_string(json, "command_line", image->command_line);
    json_uint(json, "start_ns", node->start_ns);
    json_uint(json, "end_ns", node->end_ns);
    json_string(json, "end", process_outcome_name(process_outcome(request->recording, process)));
    json_uint(json, "cpu_ns", node->cpu_ns);
    json_uint(json, "tree_cpu_ns", node->family_cpu_ns);
    json_uint(json, "total", node->weight);
    json_bool(json, "on_chain", node->is_on_chain);
    json_end_object(json);
}

void process_tree_write_json(const struct view_request *request, struct json *json)
{
    struct process_tree tree = process_tree_make(request->recording, request->profile);
    struct process_rows rows = process_rows_make(&tree, request->options);
    json_begin_array(json, "process_tree");
    for (size_t i = 0; i < rows.rows.count; i++)
        if (!rows.rows.items[i].folded_count)
            write_process(request, &tree, rows.rows.items[i].process, json);
    json_end_array(json);
    double slices[JSON_SLICES];
    struct process_load load = process_tree_load(&tree, slices, JSON_SLICES);
    json_begin_object(json, "running");
    json_uint(json, "start_ns", tree.begin_ns);
    json_uint(json, "end_ns", tree.end_ns);
    json_uint(json, "most", load.most);
    json_double(json, "mean", load.mean);
    json_begin_array(json, "over_time");
    for (size_t i = 0; i < JSON_SLICES; i++)
        json_double(json, NULL, slices[i]);
    json_end_array(json);
    json_end_object(json);
    process_rows_free(&rows);
    process_tree_free(&tree);
}
