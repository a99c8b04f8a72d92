#include "views/flat.h"

#include <inttypes.h>

enum {
    // The titles, the line about the rest, the hint, and the shell's next prompt.
    RESERVED_ROWS = 4,
    FEWEST_ROWS = 5,
    TOP_ROWS = 3,
};

static void add_amount_columns(struct table *table, enum profile_event event, bool has_callers)
{
    const char *measure = profile_event_is_bytes(event) ? "Bytes" : "Time";
    table_add_column(table, has_callers ? "Self%" : "Share", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(table, has_callers ? "Self" : measure, COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(table, "Objects", COLUMN_NUMBER, COLUMN_USEFUL);
    if (has_callers) {
        table_add_column(table, "Total%", COLUMN_NUMBER, COLUMN_ESSENTIAL);
        table_add_column(table, "Total", COLUMN_NUMBER, COLUMN_EXTRA);
    } else {
        table_add_column(table, "Samples", COLUMN_NUMBER, COLUMN_EXTRA);
    }
    table_add_column(table, "Blocked", COLUMN_NUMBER, COLUMN_USEFUL);
}

static void add_count(struct table *table, uint64_t count)
{
    struct quantity text = format_count(count);
    table_add(table, STYLE_PLAIN, count ? text.text : "");
}

static void add_amounts(struct table *table, const struct profile *profile,
                        const struct dimension *by, const struct ranked *row)
{
    uint64_t whole = profile->total.weight;
    bool counts_objects = profile_event_is_bytes(profile->event);
    table_add(table, row->self.weight ? style_of_share(row->self.weight, whole) : STYLE_FAINT,
              format_percent(row->self.weight, whole).text);
    view_add_weight(table, profile->event, row->self.weight);
    add_count(table, counts_objects ? view_object_count(row->self.objects) : 0);
    if (by->of_frame) {
        view_add_share(table, row->total.weight, whole, false);
        view_add_weight(table, profile->event, row->total.weight);
    } else {
        add_count(table, row->self.samples);
    }
    bool shows_blocked = profile->event == PROFILE_WALL && !by->is_state;
    view_add_share(table, shows_blocked ? row->blocked_weight : 0, row->total.weight, false);
}

static void add_name_columns(struct table *table, const struct dimension *by)
{
    if (by == BY_ADDRESS)
        table_add_column(table, "Address", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    if (by == BY_LINE)
        table_add_column(table, "Line", COLUMN_PATH, COLUMN_ESSENTIAL);
    table_add_column(table, by->title, COLUMN_NAME, COLUMN_ESSENTIAL);
    for (size_t i = 0; i < MAX_DIMENSION_COLUMNS && by->columns[i].title; i++) {
        const struct dimension_column *column = &by->columns[i];
        if (column->shows == SHOWS_PATH)
            table_add_column(table, column->title, COLUMN_PATH, COLUMN_EXTRA);
        else
            table_add_column(table, column->title,
                             column->shows == SHOWS_MODULE ? COLUMN_MODULE : COLUMN_TEXT,
                             COLUMN_USEFUL);
    }
    if (by == BY_FUNCTION || by == BY_ADDRESS)
        table_add_column(table, by == BY_ADDRESS ? "Line" : "Hottest line", COLUMN_PATH,
                         COLUMN_USEFUL);
    if (by->id_is_function)
        table_add_column(table, "Library call", COLUMN_NAME, COLUMN_USEFUL);
}

static void add_names(struct table *table, const struct profile *profile,
                      const struct dimension *by, const struct ranked *row)
{
    const char *line = view_line_text(table, row->source);
    if (by == BY_ADDRESS)
        table_add(table, STYLE_PLAIN,
                  row->address ? arena_printf(&table->texts, "0x%" PRIx64, row->address) : "");
    if (by == BY_LINE)
        table_add(table, *line ? STYLE_PLAIN : STYLE_FAINT, *line ? line : "[no line]");
    const char *note = row->called_under
                           ? arena_printf(&table->texts, "(under %s)", row->called_under)
                       : row->is_inlined ? "(inlined)"
                                         : NULL;
    table_add_cell(table, (struct cell){.text = row->name, .note = note});
    for (size_t i = 0; i < MAX_DIMENSION_COLUMNS && by->columns[i].title; i++)
        table_add(table, STYLE_FAINT, by->columns[i].text(profile, row->id));
    if (by == BY_FUNCTION || by == BY_ADDRESS)
        table_add(table, STYLE_PLAIN, line);
    if (by->id_is_function)
        table_add(table, STYLE_PLAIN, row->library_call ? row->library_call : "");
}

static void add_culprit_columns(struct table *table)
{
    table_add_column(table, "Longest", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(table, "Heaviest waiter", COLUMN_NAME, COLUMN_ESSENTIAL);
    table_add_column(table, "Heaviest holder", COLUMN_NAME, COLUMN_ESSENTIAL);
}

static void add_culprits(struct table *table, struct lock_culprits found)
{
    view_add_weight(table, PROFILE_LOCK, found.longest_ns);
    table_add(table, STYLE_PLAIN, found.waiter.name ? found.waiter.name : "");
    table_add(table, STYLE_PLAIN, found.holder.name ? found.holder.name : "");
}

void flat_fill_table(struct table *table, const struct profile *profile, const struct dimension *by,
                     const struct ranked *rows, size_t count, const struct culprits *culprits)
{
    add_amount_columns(table, profile->event, by->of_frame);
    add_name_columns(table, by);
    if (culprits)
        add_culprit_columns(table);
    for (size_t i = 0; i < count; i++) {
        add_amounts(table, profile, by, &rows[i]);
        add_names(table, profile, by, &rows[i]);
        if (culprits)
            add_culprits(table, culprits_of(culprits, rows[i].name));
        table_end_row(table);
    }
}

// Totals overlap, so they have no sum.
static void print_rest(const struct view_request *request, const struct ranking *ranking,
                       size_t shown, struct canvas *canvas)
{
    uint64_t self = 0, most = 0, whole = request->profile->total.weight;
    for (size_t i = shown; i < ranking->count; i++) {
        self += ranking->items[i].self.weight;
        most = ranking->items[i].total.weight > most ? ranking->items[i].total.weight : most;
    }
    struct quantity count = format_count(ranking->count - shown);
    if (request->options->sort_by_total && request->options->by->of_frame)
        canvas_line(canvas, STYLE_FAINT, "%s more, none with a total above %s; --limit 0 shows all",
                    count.text, format_percent(most, whole).text);
    else
        canvas_line(canvas, STYLE_FAINT, "%6s in %s more; --limit 0 shows all",
                    format_percent(self, whole).text, count.text);
}

// The rows that use most are all a library's, and the user's code has lines to charge them to.
static bool would_gain_by_mine(const struct view_request *request, const struct ranking *ranking)
{
    const struct profile *profile = request->profile;
    if (profile->only_mine || !request->options->by->id_is_function ||
        request->options->sort_by_total)
        return false;
    uint64_t own_total = 0;
    bool is_library = true;
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranked *row = &ranking->items[i];
        const struct profile_function *function = &profile->functions.items[row->id];
        if (i < TOP_ROWS && row->self.weight > ranking->items[0].self.weight / 10)
            is_library &= !function->is_mine && !(i == 0 && function->is_synthetic);
        if (function->is_mine && row->source.line && row->total.weight > own_total)
            own_total = row->total.weight;
    }
    return is_library && ranking->count && own_total > ranking->items[0].self.weight / 2;
}

static void print_wider_side(enum profile_event event, struct canvas *canvas)
{
    canvas_paragraph(
        canvas, STYLE_PLAIN,
        "%s of all waits for each lock, not only of the selected ones. Only --from, --to "
        "and the selectors of processes narrow that.",
        event == PROFILE_HELD ? "The longest wait and the heaviest waiter are"
                              : "The heaviest holder is");
}

void flat_print(const struct view_request *request, struct canvas *canvas)
{
    const struct profile *profile = request->profile;
    const struct view_options *options = request->options;
    struct ranking ranking = ranking_build(profile, options);
    bool suggests_mine = would_gain_by_mine(request, &ranking);
    size_t shown =
        view_rows_to_show(options, ranking.count,
                          canvas_rows_left(canvas, RESERVED_ROWS + suggests_mine, FEWEST_ROWS));
    if (shown) {
        struct table table = {0};
        flat_fill_table(&table, profile, options->by, ranking.items, shown, request->culprits);
        table_flush(&table, canvas);
    }
    if (shown < ranking.count)
        print_rest(request, &ranking, shown, canvas);
    if (shown && request->culprits && request->culprits->other_side_is_wider)
        print_wider_side(profile->event, canvas);
    if (suggests_mine)
        canvas_line(canvas, STYLE_FAINT,
                    "The top rows are library code; --mine charges them to your own lines.");
    if (shown && canvas->is_terminal && options->by->id_is_function)
        canvas_line(canvas, STYLE_FAINT,
                    "Next: sampler annotate FUNC, or sampler report with --callers FUNC or --tree");
    if (shown && canvas->is_terminal && request->culprits)
        canvas_line(canvas, STYLE_FAINT,
                    "Next: sampler report --lock LOCK, with --event held for its holders");
    array_free(&ranking);
}

static void write_culprit(struct json *json, const char *key, struct culprit culprit)
{
    if (!culprit.name) {
        json_null(json, key);
        return;
    }
    json_begin_object(json, key);
    json_string(json, "name", culprit.name);
    json_uint(json, "total", culprit.weight);
    json_end_object(json);
}

static void write_identity(const struct profile *profile, const struct dimension *by,
                           const struct ranked *row, struct json *json)
{
    json_string(json, "name", row->name);
    if (by->id_is_function) {
        view_write_function(profile, row->id, json);
        json_bool(json, "inlined", row->is_inlined);
        view_write_line(json, by == BY_FUNCTION ? "hottest_line" : "source", row->source);
    }
    if (by == BY_ADDRESS)
        json_hex(json, "address", row->address);
    if (by->id_is_function && profile->only_mine)
        write_culprit(json, "library_call",
                      (struct culprit){row->library_call, row->library_call_weight});
    if (row->called_under)
        json_string(json, "called_under", row->called_under);
    if (by->write_json)
        by->write_json(profile, row->id, json);
}

static void write_culprits(struct json *json, struct lock_culprits found)
{
    json_uint(json, "longest", found.longest_ns);
    write_culprit(json, "heaviest_waiter", found.waiter);
    write_culprit(json, "heaviest_holder", found.holder);
}

void flat_write_json(const struct view_request *request, struct json *json)
{
    const struct profile *profile = request->profile;
    const struct view_options *options = request->options;
    struct ranking ranking = ranking_build(profile, options);
    size_t shown = view_rows_to_show(options, ranking.count, ranking.count);
    json_string(json, "by", options->by->name);
    if (request->culprits)
        json_bool(json, "other_side_is_wider", request->culprits->other_side_is_wider);
    json_begin_array(json, "rows");
    for (size_t i = 0; i < shown; i++) {
        const struct ranked *row = &ranking.items[i];
        json_begin_object(json, NULL);
        write_identity(profile, options->by, row, json);
        json_uint(json, "self", row->self.weight);
        json_uint(json, "total", row->total.weight);
        json_uint(json, "samples", row->self.samples);
        view_write_objects(profile, row->self.objects, json);
        if (profile->event == PROFILE_WALL) {
            json_uint(json, "blocked", row->blocked_weight);
            json_uint(json, "child_wait", row->child_wait_total);
        }
        if (request->culprits)
            write_culprits(json, culprits_of(request->culprits, row->name));
        json_end_object(json);
    }
    json_end_array(json);
    array_free(&ranking);
}
