#include "views/table.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define CUT_MARK ".."

enum {
    GAP = 2,
    MOST_WRAPPED_LINES = 3,
    READABLE_NAME = 20,
    READABLE_TEXT = 10,
    // Where nothing is cut, one long name overhangs instead of widening every row.
    WIDEST_PADDING = 72,
};

// Widths by column; 0 for one that is left out.
struct layout {
    struct table *table;
    size_t row_count;
    size_t *cell_widths;
    size_t widths[TABLE_MAX_COLUMNS];
};

static size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

void table_add_column(struct table *table, const char *title, enum column_kind kind,
                      enum column_need need)
{
    table->columns[table->column_count++] = (struct column){title, kind, need};
}

void table_add_cell(struct table *table, struct cell cell)
{
    cell.branches = cell.branches ? arena_strdup(&table->texts, cell.branches) : "";
    cell.text = arena_strdup(&table->texts, cell.text);
    cell.note = cell.note ? arena_strdup(&table->texts, cell.note) : "";
    array_push(&table->cells, cell);
}

void table_add(struct table *table, enum style style, const char *text)
{
    table_add_cell(table, (struct cell){.text = text, .style = style});
}

void table_mark_row(struct table *table)
{
    table->marked_row = table->cells.count / table->column_count + 1;
}

void table_end_row(struct table *table)
{
    while (table->cells.count % table->column_count)
        table_add(table, STYLE_PLAIN, "");
}

static size_t total_width(const struct layout *layout)
{
    size_t total = 0;
    for (size_t i = 0; i < layout->table->column_count; i++)
        if (layout->widths[i])
            total += layout->widths[i] + (total ? GAP : 0);
    return total;
}

static void measure(struct layout *layout, size_t widest)
{
    const struct table *table = layout->table;
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct cell *cell = &table->cells.items[i];
        size_t *width = &layout->widths[i % table->column_count];
        layout->cell_widths[i] = text_width(cell->branches) + text_width(cell->text);
        *width = max_size(*width, min_size(layout->cell_widths[i], widest));
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (layout->widths[i] || table->columns[i].need == COLUMN_ESSENTIAL)
            layout->widths[i] = max_size(layout->widths[i], text_width(table->columns[i].title));
}

// What the reader loses if a column gets narrower by one. The first rows matter most.
static double cost_of_narrowing(const struct layout *layout, size_t column)
{
    const struct table *table = layout->table;
    double cost = 0;
    for (size_t row = 0; row < layout->row_count; row++)
        if (layout->cell_widths[row * table->column_count + column] >= layout->widths[column])
            cost += 1 / (double)(row + 4);
    static const double importance[] = {
        [COLUMN_TEXT] = 1, [COLUMN_MODULE] = 1, [COLUMN_NAME] = 4, [COLUMN_PATH] = 2};
    return cost * importance[table->columns[column].kind] / (double)layout->widths[column];
}

static size_t readable_width(const struct column *column)
{
    static const size_t least[] = {[COLUMN_TEXT] = READABLE_TEXT,
                                   [COLUMN_NAME] = READABLE_NAME,
                                   [COLUMN_PATH] = READABLE_TEXT};
    return max_size(least[column->kind], text_width(column->title));
}

static bool narrow_to_fit(struct layout *layout, size_t room, bool keep_readable)
{
    while (total_width(layout) > room) {
        size_t *cheapest = NULL;
        double lowest_cost = 0;
        for (size_t i = 0; i < layout->table->column_count; i++) {
            const struct column *column = &layout->table->columns[i];
            size_t least = keep_readable ? readable_width(column) : 1;
            if (column->kind == COLUMN_NUMBER || layout->widths[i] <= least)
                continue;
            double cost = cost_of_narrowing(layout, i);
            if (!cheapest || cost < lowest_cost) {
                cheapest = &layout->widths[i];
                lowest_cost = cost;
            }
        }
        if (!cheapest)
            return false;
        --*cheapest;
    }
    return true;
}

// Modules go first, then the rest from the right.
static bool drop_column(struct layout *layout, enum column_need need)
{
    size_t *chosen = NULL;
    for (size_t i = 0; i < layout->table->column_count; i++) {
        if (!layout->widths[i] || layout->table->columns[i].need != need)
            continue;
        chosen = &layout->widths[i];
        if (layout->table->columns[i].kind == COLUMN_MODULE)
            break;
    }
    if (chosen)
        *chosen = 0;
    return chosen != NULL;
}

// libc.so.6 becomes libc, and _json.cpython-311-x86_64-linux-gnu.so becomes _json.
static const char *abbreviate_module(struct table *table, const char *name)
{
    const char *end = strstr(name, ".so");
    if (!end || end == name)
        return name;
    for (const char *dot = name + 1; dot < end; dot++)
        if (*dot == '.' && !isdigit((unsigned char)dot[1]))
            end = dot;
    return arena_copy(&table->texts, name, (size_t)(end - name));
}

static void abbreviate_modules(struct layout *layout, size_t column)
{
    struct table *table = layout->table;
    size_t width = text_width(table->columns[column].title);
    for (size_t i = column; i < table->cells.count; i += table->column_count) {
        struct cell *cell = &table->cells.items[i];
        cell->text = abbreviate_module(table, cell->text);
        layout->cell_widths[i] = text_width(cell->text);
        width = max_size(width, layout->cell_widths[i]);
    }
    layout->widths[column] = min_size(layout->widths[column], width);
}

static void fit(struct layout *layout, size_t room)
{
    while (total_width(layout) > room && drop_column(layout, COLUMN_EXTRA))
        continue;
    for (size_t i = 0; i < layout->table->column_count; i++)
        if (layout->table->columns[i].kind == COLUMN_MODULE && total_width(layout) > room)
            abbreviate_modules(layout, i);
    do {
        struct layout trial = *layout;
        if (narrow_to_fit(&trial, room, true)) {
            *layout = trial;
            return;
        }
    } while (drop_column(layout, COLUMN_USEFUL));
    narrow_to_fit(layout, room, false);
}

static void widen_for_notes(struct layout *layout, size_t room, size_t widest)
{
    const struct table *table = layout->table;
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *note = table->cells.items[i].note;
        size_t *width = &layout->widths[i % table->column_count];
        size_t wanted = layout->cell_widths[i] + 1 + text_width(note);
        if (*note && *width && wanted > *width && wanted <= widest &&
            total_width(layout) + (wanted - *width) <= room)
            *width = wanted;
    }
}

// Where a signature or a qualifier such as " (libc.so.6)" begins; else the length.
static size_t stem_length(const char *name)
{
    size_t length = strlen(name), depth = 0;
    const char *last = strrchr(name, ')');
    if (!last || strstr(last, "::"))
        return length;
    for (size_t i = (size_t)(last - name) + 1; i-- > 1;) {
        depth += name[i] == ')';
        if (name[i] == '(' && --depth == 0)
            return i - (name[i - 1] == ' ');
    }
    return length;
}

// A signature goes first. Then namespaces, or a library's name, say less than what follows them.
static size_t append_name(struct buffer *out, const char *name, size_t columns)
{
    char *stem = mem_strndup(name, stem_length(name));
    bool is_qualified = strstr(stem, "::") || strstr(stem, "+0x");
    size_t dots = name[strlen(stem)] ? strlen(CUT_MARK) : 0, used;
    if (is_qualified && text_width(stem) + dots > columns && columns >= READABLE_TEXT) {
        used = text_append_fitted_end(out, stem, columns - dots) + dots;
        buffer_append(out, CUT_MARK, dots);
    } else {
        used = text_append_fitted(out, name, columns);
    }
    free(stem);
    return used;
}

static size_t append_cut(struct buffer *out, const char *text, enum column_kind kind, size_t room)
{
    if (kind == COLUMN_NAME)
        return append_name(out, text, room);
    if (kind == COLUMN_PATH)
        return text_append_fitted_end(out, text, room);
    return text_append_fitted(out, text, room);
}

// A line in the making. Spaces are owed until text follows them, so that none trail.
struct line {
    const struct canvas *canvas;
    struct buffer text;
    size_t width, spaces_owed;
};

static size_t append_part(struct line *line, const char *text, enum column_kind kind,
                          enum style style, size_t room)
{
    size_t start = line->width + line->spaces_owed;
    if (!*text || start >= line->canvas->columns)
        return 0;
    struct buffer safe = {0};
    size_t used = append_cut(&safe, text, kind, min_size(room, line->canvas->columns - start));
    buffer_printf(&line->text, "%*s", (int)line->spaces_owed, "");
    canvas_append_styled(line->canvas, &line->text, style, buffer_text(&safe));
    line->width = start + used;
    line->spaces_owed = 0;
    buffer_free(&safe);
    return used;
}

static void append_cell(struct line *line, const struct cell *cell, enum column_kind kind,
                        size_t width)
{
    size_t room = line->canvas->columns == CANVAS_UNLIMITED ? CANVAS_UNLIMITED : width, used = 0;
    if (kind == COLUMN_NUMBER) {
        used = width - min_size(width, text_width(cell->text));
        line->spaces_owed += used;
    }
    size_t kept_for_text = min_size(room, min_size(text_width(cell->text), READABLE_NAME));
    used += append_part(line, cell->branches, COLUMN_PATH, STYLE_FAINT, room - kept_for_text);
    used += append_part(line, cell->text, *cell->branches ? COLUMN_NAME : kind, cell->style,
                        room - used);
    if (*cell->note && used + 1 + text_width(cell->note) <= room) {
        line->spaces_owed++;
        used += 1 + append_part(line, cell->note, COLUMN_TEXT, STYLE_FAINT, room);
    }
    line->spaces_owed += width - min_size(width, used) + GAP;
}

static void print_row(const struct layout *layout, const struct cell *cells, bool is_selected,
                      struct canvas *canvas)
{
    struct canvas plain = *canvas;
    plain.has_colour = false;
    struct line line = {.canvas = is_selected ? &plain : canvas};
    for (size_t i = 0; i < layout->table->column_count; i++)
        if (layout->widths[i])
            append_cell(&line, &cells[i], layout->table->columns[i].kind, layout->widths[i]);
    (is_selected ? canvas_put_selected_line : canvas_put_line)(canvas, buffer_text(&line.text));
    buffer_free(&line.text);
}

static void print_wrapped_row(const struct layout *layout, const struct cell *cells,
                              struct canvas *canvas)
{
    size_t last = layout->table->column_count - 1, width = layout->widths[last];
    size_t indent = min_size(strspn(cells[last].text, " ") + 2 * GAP, width / 3);
    struct cell shown[TABLE_MAX_COLUMNS];
    memcpy(shown, cells, (last + 1) * sizeof *cells);
    struct buffer piece = {0};
    const char *rest = cells[last].text;
    for (size_t line = 1; line == 1 || *rest; line++) {
        if (line < MOST_WRAPPED_LINES) {
            rest = text_append_line(&piece, rest, width - piece.size);
        } else {
            buffer_append_text(&piece, rest);
            rest = "";
        }
        shown[last].text = buffer_text(&piece);
        print_row(layout, shown, false, canvas);
        for (size_t i = 0; i < last; i++)
            shown[i].text = "";
        buffer_truncate(&piece, 0);
        buffer_printf(&piece, "%*s", (int)indent, "");
    }
    buffer_free(&piece);
}

void table_flush(struct table *table, struct canvas *canvas)
{
    table_end_row(table);
    struct layout layout = {
        .table = table,
        .row_count = table->cells.count / table->column_count,
        .cell_widths = mem_alloc(table->cells.count, sizeof(size_t)),
    };
    size_t widest = canvas->columns == CANVAS_UNLIMITED ? WIDEST_PADDING : canvas->columns;
    measure(&layout, widest);
    fit(&layout, canvas->columns);
    widen_for_notes(&layout, canvas->columns, widest);

    struct cell titles[TABLE_MAX_COLUMNS];
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
        titles[i] = (struct cell){"", table->columns[i].title, "", STYLE_HEADING, false};
    print_row(&layout, titles, false, canvas);
    for (size_t row = 0; row < layout.row_count && !ferror(canvas->out); row++) {
        const struct cell *cells = &table->cells.items[row * table->column_count];
        if (row + 1 == table->marked_row && !canvas->marked_row)
            canvas->marked_row = canvas->rows_used + 1;
        if (cells[table->column_count - 1].wraps && canvas->columns != CANVAS_UNLIMITED)
            print_wrapped_row(&layout, cells, canvas);
        else
            print_row(&layout, cells, row + 1 == table->selected_row, canvas);
    }

    free(layout.cell_widths);
    array_free(&table->cells);
    arena_free(&table->texts);
    *table = (struct table){0};
}
