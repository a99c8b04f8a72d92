#include "views/tree.h"

#include "views/outline.h"

#include <inttypes.h>

enum {
    INDENT = 2,
    // A tree is indented at every level while its names keep this much of the width.
    COLUMNS_BESIDE_BRANCHES = 56,
    PIPE_COLUMNS = 140,
    // A blank line, two rows of titles, the legend and the shell's next prompt.
    CALLERS_RESERVED_ROWS = 5,
    CALLEES_LEVELS = 2,
};

enum tree_kind {
    TREE_WHOLE,
    TREE_CALLERS,
    TREE_CALLEES,
};

struct glyphs {
    const char *fork, *last, *through, *blank;
};

static const struct glyphs UNICODE_GLYPHS = {"├ ", "└ ", "│ ", "  "};
static const struct glyphs ASCII_GLYPHS = {"|-", "`-", "| ", "  "};

static const char *const TITLES[] = {
    [TREE_WHOLE] = "Call tree", [TREE_CALLERS] = "Callers", [TREE_CALLEES] = "Callees"};
static const char *const JSON_KEYS[] = {
    [TREE_WHOLE] = "tree", [TREE_CALLERS] = "callers", [TREE_CALLEES] = "callees"};

static void build_tree(struct call_tree *tree, const struct view_request *request,
                       enum tree_kind kind)
{
    const struct profile *profile = request->profile;
    struct call_tree_options shape = {
        .direction = kind == TREE_CALLERS ? TOWARDS_CALLERS : TOWARDS_CALLEES,
        .start = kind == TREE_WHOLE ? NULL : &profile->functions.items[request->function],
        .merges_recursion = true,
        .hides_inlined = request->options->hide_inlined,
        .has_call_lines = true,
    };
    call_tree_init(tree, profile, shape);
    call_tree_add_rows(tree, NULL);
    call_tree_finish(tree, CALL_ORDER_WEIGHT);
}

// Draws the lines before each name of an outline, in turn.
struct branches {
    const struct glyphs *glyphs;
    bool indents_chains; // else an only child stands right under its parent
    struct buffer text;
    ARRAY(size_t) inherited; // by depth: how much of the text a row at that depth keeps
    const char *pending;     // what the previous row's descendants have in place of its fork
    size_t fork_start;
};

static const char *next_branches(struct branches *branches, const struct outline_row *row)
{
    array_extend_to(&branches->inherited, (size_t)row->depth + 1);
    if (row->is_first && row->depth) {
        buffer_truncate(&branches->text, branches->fork_start);
        buffer_append_text(&branches->text, branches->pending);
        branches->inherited.items[row->depth] = branches->text.size;
    }
    buffer_truncate(&branches->text, branches->inherited.items[row->depth]);
    branches->fork_start = branches->text.size;
    branches->pending = "";
    bool is_only_child = row->node && row->is_first && row->is_last;
    if (row->depth && (branches->indents_chains || !is_only_child)) {
        const struct glyphs *glyphs = branches->glyphs;
        buffer_append_text(&branches->text, row->is_last ? glyphs->last : glyphs->fork);
        branches->pending = row->is_last ? glyphs->blank : glyphs->through;
    }
    return buffer_text(&branches->text);
}

static bool has_room_to_indent_chains(const struct outline *outline, const struct canvas *canvas)
{
    size_t columns = canvas->columns == CANVAS_UNLIMITED ? PIPE_COLUMNS : canvas->columns;
    for (size_t i = 0; i < outline->count; i++) {
        size_t depth = outline->items[i].depth;
        if (depth >= CALLEES_LEVELS && depth * INDENT + COLUMNS_BESIDE_BRANCHES > columns)
            return false;
    }
    return true;
}

static const char *note_of(const struct call_node *node)
{
    if (node->is_recursive)
        return "(recursive)";
    return node->is_inlined ? "(inlined)" : NULL;
}

static void add_row(struct table *table, const struct profile *profile,
                    const struct call_tree *tree, const struct outline_row *row,
                    const char *branches)
{
    const struct call_node *node = &tree->nodes.items[row->node];
    uint64_t whole = profile->total.weight, self = row->node ? node->self : 0;
    view_add_share(table, row->total, whole, false);
    view_add_weight(table, profile->event, row->total);
    view_add_share(table, self, whole, true);
    if (row->node) {
        const struct profile_function *function = call_tree_subject(tree, row->node)->function;
        const struct call_lines *lines = &tree->call_lines.items[row->node];
        table_add_cell(table, (struct cell){.branches = branches,
                                            .text = function->label,
                                            .note = note_of(node),
                                            .style = style_of_share(self, whole)});
        table_add(table, STYLE_FAINT, profile->modules.items[function->module].name);
        const char *line = view_line_text(table, lines->heaviest);
        if (lines->count > 1)
            line = arena_printf(&table->texts, "%s +%" PRIu32, line, lines->count - 1);
        table_add(table, STYLE_PLAIN, line);
    } else {
        const char *text = arena_printf(&table->texts, "[%" PRIu32 " more]", row->folded_count);
        table_add_cell(table,
                       (struct cell){.branches = branches, .text = text, .style = STYLE_FAINT});
    }
    table_end_row(table);
}

static void print_outline(const struct profile *profile, const struct call_tree *tree,
                          const struct outline *outline, enum tree_kind kind, struct canvas *canvas)
{
    struct branches branches = {
        .glyphs = canvas->has_unicode ? &UNICODE_GLYPHS : &ASCII_GLYPHS,
        .indents_chains = has_room_to_indent_chains(outline, canvas),
        .pending = "",
    };
    struct table table = {0};
    table_add_column(&table, "Total%", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Total", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Self%", COLUMN_NUMBER, COLUMN_USEFUL);
    table_add_column(&table, TITLES[kind], COLUMN_NAME, COLUMN_ESSENTIAL);
    table_add_column(&table, "Module", COLUMN_MODULE, COLUMN_EXTRA);
    table_add_column(&table, kind == TREE_CALLERS ? "Calls at" : "Called at", COLUMN_PATH,
                     kind == TREE_WHOLE ? COLUMN_EXTRA : COLUMN_USEFUL);
    for (size_t i = 0; i < outline->count; i++)
        add_row(&table, profile, tree, &outline->items[i],
                next_branches(&branches, &outline->items[i]));
    table_flush(&table, canvas);
    if (!branches.indents_chains)
        canvas_paragraph(canvas, STYLE_FAINT,
                         "A name in line with the one above is its one hot %s.",
                         kind == TREE_CALLERS ? "caller" : "callee");
    buffer_free(&branches.text);
    array_free(&branches.inherited);
}

// The most levels whose rows fit, but at least one below the root.
static uint64_t levels_that_fit(const struct call_tree *tree, double min_percent, size_t room)
{
    struct outline outline = outline_make(tree, room, min_percent);
    size_t *rows_at = mem_alloc(room + 1, sizeof *rows_at);
    for (size_t i = 0; i < outline.count; i++)
        rows_at[outline.items[i].depth]++;
    size_t levels = 0;
    for (size_t rows = 0; levels < room && rows + rows_at[levels] <= room; levels++)
        rows += rows_at[levels];
    free(rows_at);
    array_free(&outline);
    return levels > CALLEES_LEVELS ? levels : CALLEES_LEVELS;
}

// The depth counts the levels below a function, and all levels of the whole tree.
static uint64_t levels_asked(const struct view_options *options, enum tree_kind kind)
{
    if (options->depth == 0 || options->depth == VIEW_FIT)
        return UINT64_MAX;
    return options->depth + (kind != TREE_WHOLE);
}

void callers_print(const struct view_request *request, struct canvas *canvas)
{
    const struct view_options *options = request->options;
    struct call_tree caller_tree, callee_tree;
    build_tree(&caller_tree, request, TREE_CALLERS);
    build_tree(&callee_tree, request, TREE_CALLEES);
    struct outline callees = outline_make(&callee_tree, CALLEES_LEVELS, options->min_percent);
    size_t room = canvas_rows_left(canvas, CALLERS_RESERVED_ROWS + callees.count, canvas->rows / 3);
    uint64_t levels = options->depth == VIEW_FIT
                          ? levels_that_fit(&caller_tree, options->min_percent, room)
                          : levels_asked(options, TREE_CALLERS);
    struct outline callers = outline_make(&caller_tree, levels, options->min_percent);
    print_outline(request->profile, &caller_tree, &callers, TREE_CALLERS, canvas);
    if (callees.count > 1) {
        canvas_blank_line(canvas);
        print_outline(request->profile, &callee_tree, &callees, TREE_CALLEES, canvas);
    }
    array_free(&callers);
    array_free(&callees);
    call_tree_free(&caller_tree);
    call_tree_free(&callee_tree);
}

static void print_tree(const struct view_request *request, enum tree_kind kind,
                       struct canvas *canvas)
{
    const struct view_options *options = request->options;
    struct call_tree tree;
    build_tree(&tree, request, kind);
    struct outline outline = outline_make(&tree, levels_asked(options, kind), options->min_percent);
    if (tree.nodes.count > 1)
        print_outline(request->profile, &tree, &outline, kind, canvas);
    array_free(&outline);
    call_tree_free(&tree);
}

void tree_print(const struct view_request *request, struct canvas *canvas)
{
    print_tree(request, TREE_WHOLE, canvas);
}

void callees_print(const struct view_request *request, struct canvas *canvas)
{
    print_tree(request, TREE_CALLEES, canvas);
}

static void write_node(const struct profile *profile, const struct call_tree *tree,
                       const struct outline_row *row, struct json *json)
{
    const struct call_node *node = &tree->nodes.items[row->node];
    const struct call_subject *subject = call_tree_subject(tree, row->node);
    json_begin_object(json, NULL);
    json_uint(json, "depth", row->depth);
    json_string(json, "name", subject->name);
    view_write_function(profile, subject->key, json);
    json_bool(json, "inlined", node->is_inlined);
    json_bool(json, "recursive", node->is_recursive);
    view_write_line(json, "call_site", tree->call_lines.items[row->node].heaviest);
    json_uint(json, "self", node->self);
    json_uint(json, "total", node->total);
    json_end_object(json);
}

// A list and not nested objects, since stacks are deeper than many JSON readers go.
static void write_tree(const struct view_request *request, enum tree_kind kind, struct json *json)
{
    const struct view_options *options = request->options;
    struct call_tree tree;
    build_tree(&tree, request, kind);
    struct outline outline = outline_make(&tree, levels_asked(options, kind), options->min_percent);
    json_begin_array(json, JSON_KEYS[kind]);
    for (size_t i = 0; i < outline.count; i++)
        if (outline.items[i].node)
            write_node(request->profile, &tree, &outline.items[i], json);
    json_end_array(json);
    array_free(&outline);
    call_tree_free(&tree);
}

void tree_write_json(const struct view_request *request, struct json *json)
{
    write_tree(request, TREE_WHOLE, json);
}

void callers_write_json(const struct view_request *request, struct json *json)
{
    write_tree(request, TREE_CALLERS, json);
    write_tree(request, TREE_CALLEES, json);
}

void callees_write_json(const struct view_request *request, struct json *json)
{
    write_tree(request, TREE_CALLEES, json);
}
