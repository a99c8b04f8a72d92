#include "health/health.h"

#include <string.h>

#define YELLOW "\033[33m"
#define DIM "\033[2m"
#define PLAIN "\033[0m"

// Lines break between the parts, never inside one.
size_t health_print_summary(const struct health *health, const char *label, FILE *out,
                            size_t columns)
{
    const struct text_list *parts = &health->summary;
    size_t column = strlen(label), lines = 1;
    fputs(label, out);
    for (size_t i = 0; i < parts->count; i++) {
        bool is_last = i + 1 == parts->count;
        size_t width = 1 + strlen(parts->items[i]) + !is_last;
        if (i && column + width > columns) {
            column = strlen(label);
            fprintf(out, "\n%*s", (int)column, "");
            lines++;
        }
        fprintf(out, " %s%s", parts->items[i], is_last ? "" : ",");
        column += width;
    }
    fputc('\n', out);
    return lines;
}

static size_t print_remarks(const struct text_list *remarks, const char *label, const char *colour,
                            FILE *out, size_t columns)
{
    size_t lines = 0;
    for (size_t i = 0; i < remarks->count; i++) {
        fprintf(out, "%s%s%s", colour, label, *colour ? PLAIN : "");
        lines += text_print_wrapped(out, remarks->items[i], strlen(label), columns);
    }
    return lines;
}

size_t health_print(const struct health *health, FILE *out, size_t columns, bool colour)
{
    size_t lines = health_print_summary(health, "Health:", out, columns);
    lines += print_remarks(&health->warnings, "Warning: ", colour ? YELLOW : "", out, columns);
    return lines + print_remarks(&health->notes, "Note: ", colour ? DIM : "", out, columns);
}

void health_warn(const struct health *health)
{
    for (size_t i = 0; i < health->warnings.count; i++)
        print_warning("%s", health->warnings.items[i]);
}

static void write_texts(struct json *json, const char *key, const struct text_list *texts)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < texts->count; i++)
        json_string(json, NULL, texts->items[i]);
    json_end_array(json);
}

void health_write_json(const struct health *health, struct json *json)
{
#define WRITE(name, ...) json_uint(json, #name, health->run.name);
    RUN_FIGURES(WRITE, WRITE)
#undef WRITE
    json_uint(json, "doubtful_samples", health->doubtful_samples);
    json_uint(json, "unnamed_samples", health->unnamed_samples);
    json_uint(json, "dropped_frames", health->dropped_frames);
    json_bool(json, "running", health->is_running);
    json_bool(json, "paused", health->is_paused);
    write_texts(json, "summary", &health->summary);
    write_texts(json, "warnings", &health->warnings);
    write_texts(json, "notes", &health->notes);
}
