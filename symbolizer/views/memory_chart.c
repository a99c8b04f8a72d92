#include "views/memory_chart.h"

#include <math.h>
#include <string.h>

enum {
    FIGURES_WIDTH = 30,
    FEWEST_COLUMNS = 8,
    LEVELS = 8,
};

struct line {
    const char *name;
    const struct curve_outline *outline;
};

// Returns how many there are.
static size_t lines_of(const struct memory_use *use, struct line ret[3])
{
    size_t count = 0;
    ret[count++] = (struct line){"heap", &use->heap};
    if (use->has_mappings)
        ret[count++] = (struct line){"mapped", &use->mapped};
    if (use->has_resident)
        ret[count++] = (struct line){"resident", &use->resident};
    return count;
}

static void print_line(struct line line, uint64_t top, size_t width, struct canvas *canvas)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {" ", "_", ".", ":", "-", "=", "+", "*", "#"};
    struct buffer bars = {0};
    size_t end = 0;
    for (size_t i = 0; i < width; i++) {
        uint64_t most = 0;
        for (size_t k = i * CURVE_COLUMNS / width; k < (i + 1) * CURVE_COLUMNS / width; k++)
            most = line.outline->columns[k] > most ? line.outline->columns[k] : most;
        size_t level = most ? (size_t)fmax(1, round(LEVELS * share_of(most, top))) : 0;
        buffer_append_text(&bars, (canvas->has_unicode ? blocks : letters)[level]);
        end = level ? bars.size : end;
    }
    canvas_line(canvas, STYLE_PLAIN, "%-8s %9s %9s%s%.*s", line.name,
                format_bytes(line.outline->peak).text, format_bytes(line.outline->last).text,
                end ? "  " : "", (int)end, buffer_text(&bars));
    buffer_free(&bars);
}

// All lines have one scale, and each column shows the most within its time.
void memory_chart_print(const struct profile *profile, struct canvas *canvas)
{
    const struct memory_use *use = &profile->memory;
    struct line lines[3];
    size_t count = lines_of(use, lines);
    uint64_t top = 0;
    for (size_t i = 0; i < count; i++)
        top = lines[i].outline->peak > top ? lines[i].outline->peak : top;
    if (top == 0)
        return;
    size_t room = canvas->columns > FIGURES_WIDTH + FEWEST_COLUMNS ? canvas->columns - FIGURES_WIDTH
                                                                   : FEWEST_COLUMNS;
    size_t width = room < CURVE_COLUMNS ? room : CURVE_COLUMNS;
    uint64_t begin_ns = use->from_date - profile->start_realtime_ns;
    struct quantity begin =
        format_duration(begin_ns < (use->to_date - use->from_date) / CURVE_COLUMNS ? 0 : begin_ns);
    canvas_line(canvas, STYLE_HEADING, "%-8s %9s %9s  %s %*s", "Memory", "Peak", "At end",
                begin.text, (int)width - (int)strlen(begin.text) - 1,
                format_duration(use->to_date - profile->start_realtime_ns).text);
    for (size_t i = 0; i < count; i++)
        print_line(lines[i], top, width, canvas);
    canvas_blank_line(canvas);
}

void memory_chart_write_json(const struct profile *profile, struct json *json)
{
    struct line lines[3];
    if (!profile_event_is_bytes(profile->event))
        return;
    json_begin_object(json, "memory");
    json_uint(json, "peak_time_ns", profile->memory.heap_peak_ns);
    for (size_t i = 0, count = lines_of(&profile->memory, lines); i < count; i++) {
        json_begin_object(json, lines[i].name);
        json_uint(json, "peak", lines[i].outline->peak);
        json_uint(json, "at_end", lines[i].outline->last);
        json_begin_array(json, "over_time");
        for (size_t k = 0; k < CURVE_COLUMNS; k++)
            json_uint(json, NULL, lines[i].outline->columns[k]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_object(json);
}
