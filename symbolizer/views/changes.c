#include "views/changes.h"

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

static void print_run(const char *title, const struct compared_run *run, struct canvas *canvas)
{
    const struct health *health = &run->profile->health;
    view_print_health_summary(title, health, canvas);
    for (size_t i = 0; i < health->warnings.count; i++)
        canvas_paragraph(canvas, STYLE_WARNING, "Warning: %s", health->warnings.items[i]);
}

static void print_total(const struct change *total, enum profile_event event, struct canvas *canvas)
{
    canvas_paragraph(canvas, STYLE_HEADING, "Total %s: %s -> %s, %s%s (%s)%s",
                     view_measure_name(event), format_weight(event, total->before.weight).text,
                     format_weight(event, total->after.weight).text, sign_of(total),
                     format_weight(event, change_size(total)).text,
                     format_relative_change(total).text,
                     change_size(total) && !change_is_real(total) ? ", within sampling noise" : "");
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
    if (options->grouping <= BY_MODULE)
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
    bool has_callers = options->grouping <= BY_MODULE;
    struct table table = {0};
    table_add_column(&table, has_callers ? titles[0] : "Old", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, has_callers ? titles[1] : "New", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Change", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    if (has_callers)
        table_add_column(&table, titles[2], COLUMN_NUMBER, COLUMN_USEFUL);
    table_add_column(&table, grouping_titles[options->grouping], COLUMN_NAME, COLUMN_ESSENTIAL);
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

void changes_print(const struct comparison *comparison, const struct compared_run *before,
                   const struct compared_run *after, const struct view_options *options,
                   struct canvas *canvas)
{
    enum profile_event event = before->profile->event;
    print_run("Old:", before, canvas);
    print_run("New:", after, canvas);
    canvas_blank_line(canvas);
    print_total(&comparison->total, event, canvas);
    size_t shown = view_rows_to_show(options, comparison->rows.count,
                                     canvas_rows_left(canvas, RESERVED_ROWS, FEWEST_ROWS));
    if (!shown)
        return;
    print_rows(comparison, shown, event, options, canvas);
    if (shown < comparison->rows.count)
        print_rest(comparison, shown, options, canvas);
    canvas_line(canvas, STYLE_FAINT, "~ marks a change that sampling alone can explain.");
}

static void write_change(struct json *json, const char *key, const struct change *change)
{
    int64_t size = change_size(change) < INT64_MAX ? (int64_t)change_size(change) : INT64_MAX;
    json_begin_object(json, key);
    json_uint(json, "old", change->before.weight);
    json_uint(json, "new", change->after.weight);
    json_int(json, "change", change->after.weight < change->before.weight ? -size : size);
    json_uint(json, "noise", change->noise);
    json_bool(json, "significant", change_is_real(change));
    json_end_object(json);
}

static void write_run(struct json *json, const char *key, const struct compared_run *run)
{
    json_begin_object(json, key);
    json_string(json, "file", run->path);
    view_write_heading(run->profile, json);
    json_end_object(json);
}

void changes_write_json(const struct comparison *comparison, const struct compared_run *before,
                        const struct compared_run *after, const struct view_options *options,
                        struct json *json)
{
    view_write_event(before->profile->event, json);
    write_run(json, "old", before);
    write_run(json, "new", after);
    write_change(json, "total", &comparison->total);
    json_string(json, "by", grouping_names[options->grouping]);
    json_begin_array(json, "rows");
    size_t shown = view_rows_to_show(options, comparison->rows.count, comparison->rows.count);
    for (size_t i = 0; i < shown; i++) {
        const struct compared *row = &comparison->rows.items[i];
        json_begin_object(json, NULL);
        json_string(json, "name", row->name);
        if (options->grouping == BY_FUNCTION)
            json_string(json, "module", row->module);
        write_change(json, "self", &row->self);
        write_change(json, "total", &row->total);
        json_end_object(json);
    }
    json_end_array(json);
}
