#include "views/view.h"

#include "base/file.h"
#include "recording/catalog.h"
#include "views/memory_chart.h"

#include <inttypes.h>

// Wide enough never to wrap, and small enough to add to.
#define NO_WRAPPING ((size_t)1 << 24)
#define NOTABLE_CHILD_WAITS 0.005

size_t view_rows_to_show(const struct view_options *options, size_t count, size_t room)
{
    // A line about one more row would take that row's place.
    if (options->limit == VIEW_FIT)
        return count > room + 1 ? room : count;
    return options->limit && options->limit < count ? options->limit : count;
}

void view_stack_frames(const struct profile *profile, const struct view_options *options,
                       uint32_t stack, struct frame_list *list)
{
    profile_stack_frames(profile, stack, list);
    if (options->hide_inlined)
        frame_list_drop_inlined(list);
}

const char *view_measure_name(enum profile_event event)
{
    const struct profile_event_type *type = &profile_events[event];
    return type->activity ? type->activity : type->quantity;
}

const char *view_line_text(struct table *table, struct source_line source)
{
    if (!*source.file || !source.line)
        return "";
    return arena_printf(&table->texts, "%s:%" PRIu32, path_base_name(source.file), source.line);
}

void view_add_weight(struct table *table, enum profile_event event, uint64_t weight)
{
    struct quantity text = format_weight(event, weight);
    table_add(table, STYLE_PLAIN, weight ? text.text : "");
}

void view_add_share(struct table *table, uint64_t part, uint64_t whole, bool show_heat)
{
    struct quantity text = format_percent(part, whole);
    table_add(table, show_heat ? style_of_share(part, whole) : STYLE_PLAIN, part ? text.text : "");
}

uint64_t view_object_count(double objects)
{
    return objects < (double)INT64_MAX ? (uint64_t)(objects + 0.5) : INT64_MAX;
}

static size_t wrapping_width(const struct canvas *canvas)
{
    return canvas->columns == CANVAS_UNLIMITED ? NO_WRAPPING : canvas->columns;
}

static size_t count_health_lines(const struct health *health, size_t columns)
{
    FILE *nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    if (!nowhere)
        out_of_memory();
    size_t lines = health_print(health, nowhere, columns, false);
    fclose(nowhere);
    return lines;
}

// On a small screen the notes give way to the profile. Warnings never do.
static void print_health(const struct profile *profile, struct canvas *canvas)
{
    struct health shown = *profile->health;
    size_t columns = wrapping_width(canvas);
    while (canvas->is_terminal && shown.notes.count &&
           count_health_lines(&shown, columns) > canvas->rows / 3)
        shown.notes.count--;
    canvas->rows_used += health_print(&shown, canvas->out, columns, canvas->has_colour);
    size_t hidden = profile->health->notes.count - shown.notes.count;
    if (hidden)
        canvas_line(canvas, STYLE_FAINT, "'sampler info' has %zu more note%s.", hidden,
                    plural(hidden));
}

void view_print_health_summary(const char *label, const struct health *health,
                               struct canvas *canvas)
{
    canvas->rows_used += health_print_summary(health, label, canvas->out, wrapping_width(canvas));
}

static void append_other_events(struct buffer *text, const struct profile *profile,
                                const struct recording *recording)
{
    const char *separator = "also --event ";
    FOR_EACH_PROFILE_EVENT (event) {
        if (event == profile->event || !recording_has_event(recording, event))
            continue;
        buffer_printf(text, "%s%s", separator, profile_event_name(event));
        separator = "|";
    }
}

static void print_window(const struct profile *profile, struct canvas *canvas)
{
    struct quantity from = format_moment(profile->from_date, ' '),
                    to = format_moment(profile->to_date, ' ');
    size_t day = strcspn(from.text, " ") + 1;
    uint64_t start = profile->start_realtime_ns;
    bool is_early = profile->from_date < start;
    canvas_paragraph(
        canvas, STYLE_PLAIN, "Window: %s to %s %s, %s from %s %s the run", from.text,
        to.text + (strncmp(from.text, to.text, day) == 0 ? day : 0),
        format_zone(profile->from_date).text,
        format_duration(excess(profile->to_date, profile->from_date)).text,
        format_duration(is_early ? start - profile->from_date : profile->from_date - start).text,
        is_early ? "before" : "into");
}

void view_print_heading(const struct profile *profile, const struct recording *recording,
                        struct canvas *canvas)
{
    print_health(profile, canvas);
    canvas_blank_line(canvas);
    memory_chart_print(profile, canvas);
    if (profile->has_window)
        print_window(profile, canvas);

    const struct amount *total = &profile->total;
    struct buffer text = {0};
    buffer_printf(&text, "%s%s%s of %s", profile->program, *profile->program ? ": " : "",
                  format_weight(profile->event, total->weight).text,
                  view_measure_name(profile->event));
    if (profile_event_is_bytes(profile->event)) {
        uint64_t objects = view_object_count(total->objects);
        buffer_printf(&text, " in %s object%s", format_count(objects).text, plural(objects));
    }
    buffer_printf(&text, ", %s sample%s", format_count(total->samples).text,
                  plural(total->samples));
    if (total->weight != profile->unfiltered_weight)
        buffer_printf(&text, " (the selected %s of %s)",
                      format_percent(total->weight, profile->unfiltered_weight).text,
                      format_weight(profile->event, profile->unfiltered_weight).text);
    struct buffer others = {0};
    if (recording)
        append_other_events(&others, profile, recording);
    bool is_joined = others.size && text_width(text.data) + 2 + others.size <= canvas->columns;
    if (is_joined)
        buffer_printf(&text, "; %s", others.data);
    canvas_paragraph(canvas, STYLE_PLAIN, "%s", buffer_text(&text));
    if (others.size && !is_joined)
        canvas_line(canvas, STYLE_FAINT, "See %s", others.data);
    if (share_of(profile->child_wait_weight, total->weight) >= NOTABLE_CHILD_WAITS)
        canvas_paragraph(canvas, STYLE_FAINT,
                         "In %s of it, parents wait for their children. That does not count for a "
                         "row's rank, and --no-child-waits leaves it out.",
                         format_percent(profile->child_wait_weight, total->weight).text);
    buffer_free(&others);
    buffer_free(&text);
}

void view_write_event(enum profile_event event, struct json *json)
{
    json_string(json, "event", profile_event_name(event));
    json_string(json, "unit", profile_event_unit(event));
}

void view_write_objects(const struct profile *profile, double objects, struct json *json)
{
    if (profile_event_is_bytes(profile->event))
        json_uint(json, "objects", view_object_count(objects));
}

void view_write_heading(const struct profile *profile, struct json *json)
{
    json_string(json, "program", profile->program);
    json_uint(json, "total", profile->total.weight);
    json_uint(json, "unfiltered_total", profile->unfiltered_weight);
    json_uint(json, "samples", profile->total.samples);
    view_write_objects(profile, profile->total.objects, json);
    if (profile->event == PROFILE_WALL)
        json_uint(json, "child_wait", profile->child_wait_weight);
    if (profile->has_window) {
        json_begin_object(json, "window");
        json_uint(json, "from_realtime_ns", profile->from_date);
        json_uint(json, "to_realtime_ns", profile->to_date);
        json_uint(json, "from_ns", excess(profile->from_date, profile->start_realtime_ns));
        json_uint(json, "to_ns", excess(profile->to_date, profile->start_realtime_ns));
        json_end_object(json);
    }
    memory_chart_write_json(profile, json);
    json_begin_object(json, "health");
    health_write_json(profile->health, json);
    json_end_object(json);
}

void view_write_function(const struct profile *profile, uint32_t function, struct json *json)
{
    const struct profile_function *described = &profile->functions.items[function];
    json_string(json, "full_name", described->full_name);
    json_string(json, "module", profile->modules.items[described->module].name);
}

void view_write_line(struct json *json, const char *key, struct source_line source)
{
    if (!*source.file || !source.line) {
        json_null(json, key);
        return;
    }
    json_begin_object(json, key);
    json_string(json, "file", source.file);
    json_uint(json, "line", source.line);
    json_end_object(json);
}
