#include "views/changes.h"

#include <math.h>

enum {
    // The titles, the line about the rest, the legend, and the shell's next prompt.
    RESERVED_ROWS = 4,
    FEWEST_ROWS = 5,
};

static const char *sign_of(const struct change *change)
{
    if (change->after.weight == change->before.weight)
        return "";
    return change->after.weight > change->before.weight ? "+" : "-";
}

struct quantity format_relative_change(const struct change *change)
{
    struct quantity text = {"new"};
    if (change->before.weight || !change->after.weight)
        snprintf(text.text, sizeof text.text, "%s%.1f%%", sign_of(change),
                 100 * share_of(change_size(change), change->before.weight));
    return text;
}

static enum style style_of_change(const struct change *change)
{
    if (!change_is_real(change))
        return STYLE_FAINT;
    return change->after.weight > change->before.weight ? STYLE_WORSE : STYLE_BETTER;
}

static void print_dump(const char *title, const struct compared_dump *dump, struct canvas *canvas)
{
    const struct health *health = dump->profile->health;
    char *label = dump->runs.count > 1 ? mem_printf("%s, %zu runs:", title, dump->runs.count)
                                       : mem_printf("%s:", title);
    view_print_health_summary(label, health, canvas);
    free(label);
    for (size_t i = 0; i < health->warnings.count; i++)
        canvas_paragraph(canvas, STYLE_WARNING, "Warning: %s", health->warnings.items[i]);
}

static void append_range(struct buffer *text, enum profile_event event, const double *values,
                         size_t count)
{
    double least = values[0], most = values[0];
    for (size_t i = 1; i < count; i++) {
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
    }
    buffer_append_text(text, format_weight(event, weight_of(least)).text);
    if (count > 1)
        buffer_printf(text, " to %s", format_weight(event, weight_of(most)).text);
}

static void print_figure(const char *title, const char *measure,
                         const struct compared_figure *figure, enum profile_event event,
                         struct canvas *canvas)
{
    const struct change *change = &figure->change;
    const size_t *runs = figure->plan.runs;
    bool has_spread = spread_is_known(&figure->plan);
    struct buffer text = {0};
    buffer_printf(&text, "%s %s%s: %s -> %s, %s%s (%s)", title, measure,
                  has_spread ? " per run" : "", format_weight(event, change->before.weight).text,
                  format_weight(event, change->after.weight).text, sign_of(change),
                  format_weight(event, change_size(change)).text,
                  format_relative_change(change).text);
    if (has_spread)
        buffer_printf(&text, ", %s the noise of %s", change_is_real(change) ? "beyond" : "within",
                      format_weight(event, change->noise).text);
    else if (change_size(change) && !change_is_real(change))
        buffer_append_text(&text, ", within sampling noise");
    canvas_paragraph(canvas, STYLE_HEADING, "%s", text.data);
    if (has_spread) {
        buffer_truncate(&text, 0);
        append_range(&text, event, figure->by_run, runs[SIDE_OLD]);
        buffer_append_text(&text, ", new ");
        append_range(&text, event, figure->by_run + runs[SIDE_OLD], runs[SIDE_NEW]);
        canvas_line(canvas, STYLE_FAINT, "  Runs: old %s", text.data);
    }
    buffer_free(&text);
}

static void print_totals(const struct comparison *comparison, bool shows_elapsed,
                         struct canvas *canvas)
{
    const struct sides *sides = comparison->sides;
    print_figure("Total", view_measure_name(sides->event), &comparison->total, sides->event,
                 canvas);
    if (shows_elapsed)
        print_figure("Elapsed", "time", &comparison->elapsed, PROFILE_WALL, canvas);
    if (!sides_have_spread(sides))
        canvas_paragraph(
            canvas, STYLE_FAINT,
            "Single runs cannot show how much runs vary; 'record --append' adds more.");
    else if (!sides->alternates)
        canvas_paragraph(canvas, STYLE_WARNING,
                         "Warning: The old and new runs did not take turns, so a change in the "
                         "machine's speed can pass for one in the program.");
}

static void add_difference(struct table *table, enum profile_event event,
                           const struct change *change, bool marks_noise)
{
    const char *text = "0";
    if (change_size(change))
        text =
            arena_printf(&table->texts, "%s%s%s", marks_noise && !change_is_real(change) ? "~" : "",
                         sign_of(change), format_weight(event, change_size(change)).text);
    table_add(table, style_of_change(change), text);
}

static void add_row(struct table *table, enum profile_event event, const struct compared *row,
                    const struct view_options *options)
{
    const struct change *leading = options->sort_by_total ? &row->total : &row->self;
    view_add_weight(table, event, leading->before.weight);
    view_add_weight(table, event, leading->after.weight);
    add_difference(table, event, leading, false);
    struct quantity relative = format_relative_change(leading);
    if (!change_is_real(leading))
        table_add(table, STYLE_FAINT, change_size(leading) ? "~noise" : "");
    else
        table_add(table, style_of_change(leading), row->is_in_after ? relative.text : "gone");
    if (options->by->of_frame)
        add_difference(table, event, options->sort_by_total ? &row->self : &row->total, true);
    table_add(table, STYLE_PLAIN, row->name);
    table_add(table, STYLE_FAINT, row->module);
}

static void print_rows(const struct comparison *comparison, size_t count, enum profile_event event,
                       const struct view_options *options, struct canvas *canvas)
{
    static const char *const by_self[] = {"Old self", "New self", "Total change"};
    static const char *const by_total[] = {"Old total", "New total", "Self change"};
    const char *const *titles = options->sort_by_total ? by_total : by_self;
    bool has_callers = options->by->of_frame;
    struct table table = {0};
    table_add_column(&table, has_callers ? titles[0] : "Old", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, has_callers ? titles[1] : "New", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Change", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    if (has_callers)
        table_add_column(&table, titles[2], COLUMN_NUMBER, COLUMN_USEFUL);
    table_add_column(&table, options->by->title, COLUMN_NAME, COLUMN_ESSENTIAL);
    table_add_column(&table, "Module", COLUMN_MODULE, COLUMN_EXTRA);
    for (size_t i = 0; i < count; i++)
        add_row(&table, event, &comparison->rows.items[i], options);
    table_flush(&table, canvas);
}

static void print_rest(const struct comparison *comparison, size_t shown,
                       const struct view_options *options, struct canvas *canvas)
{
    size_t real = 0;
    for (size_t i = shown; i < comparison->rows.count; i++) {
        const struct compared *row = &comparison->rows.items[i];
        real += change_is_real(options->sort_by_total ? &row->total : &row->self);
    }
    canvas_line(canvas, STYLE_FAINT, "%s more, %s beyond the noise; --limit 0 shows all",
                format_count(comparison->rows.count - shown).text,
                real ? format_count(real).text : "none");
}

void changes_print(const struct comparison *comparison, const struct view_options *options,
                   bool shows_elapsed, struct canvas *canvas)
{
    const struct sides *sides = comparison->sides;
    print_dump("Old", &sides->dumps[SIDE_OLD], canvas);
    print_dump("New", &sides->dumps[SIDE_NEW], canvas);
    canvas_blank_line(canvas);
    print_totals(comparison, shows_elapsed, canvas);
    size_t shown = view_rows_to_show(options, comparison->rows.count,
                                     canvas_rows_left(canvas, RESERVED_ROWS, FEWEST_ROWS));
    if (!shown)
        return;
    print_rows(comparison, shown, sides->event, options, canvas);
    if (shown < comparison->rows.count)
        print_rest(comparison, shown, options, canvas);
    canvas_line(canvas, STYLE_FAINT, "~ marks a change that %s can explain.",
                sides_have_spread(sides) ? "the spread between runs" : "sampling alone");
}

static void write_change(struct json *json, const char *key, const struct change *change,
                         bool is_significant)
{
    int64_t size = change_size(change) < INT64_MAX ? (int64_t)change_size(change) : INT64_MAX;
    json_begin_object(json, key);
    json_uint(json, "old", change->before.weight);
    json_uint(json, "new", change->after.weight);
    json_int(json, "change", change->after.weight < change->before.weight ? -size : size);
    json_uint(json, "noise", change->noise);
    json_bool(json, "significant", is_significant);
    json_end_object(json);
}

static void write_dump(struct json *json, const char *key, const struct comparison *comparison,
                       enum side side)
{
    const struct compared_dump *dump = &comparison->sides->dumps[side];
    json_begin_object(json, key);
    json_string(json, "file", dump->path);
    view_write_heading(dump->profile, json);
    json_uint(json, "runs", dump->runs.count);
    json_begin_array(json, "run_list");
    size_t index = side == SIDE_NEW ? comparison->sides->runs[SIDE_OLD] : 0;
    for (size_t i = 0; i < dump->runs.count; i++, index++) {
        json_begin_object(json, NULL);
        json_hex(json, "run_id", dump->runs.items[i].id);
        json_uint(json, "total", weight_of(comparison->total.by_run[index]));
        json_uint(json, "elapsed", weight_of(comparison->elapsed.by_run[index]));
        json_bool(json, "set_aside", comparison->total.plan.stand_ins[index] != index);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void changes_write_json(const struct comparison *comparison, const struct view_options *options,
                        struct json *json)
{
    view_write_event(comparison->sides->event, json);
    write_dump(json, "old", comparison, SIDE_OLD);
    write_dump(json, "new", comparison, SIDE_NEW);
    json_bool(json, "alternating",
              comparison->sides->alternates && sides_have_spread(comparison->sides));
    write_change(json, "total", &comparison->total.change,
                 figure_is_significant(&comparison->total));
    write_change(json, "elapsed", &comparison->elapsed.change,
                 figure_is_significant(&comparison->elapsed));
    json_string(json, "by", options->by->name);
    json_begin_array(json, "rows");
    size_t shown = view_rows_to_show(options, comparison->rows.count, comparison->rows.count);
    for (size_t i = 0; i < shown; i++) {
        const struct compared *row = &comparison->rows.items[i];
        json_begin_object(json, NULL);
        json_string(json, "name", row->name);
        if (options->by == BY_FUNCTION)
            json_string(json, "module", row->module);
        write_change(json, "self", &row->self, change_is_real(&row->self));
        write_change(json, "total", &row->total, change_is_real(&row->total));
        json_end_object(json);
    }
    json_end_array(json);
}
