#include "cli/options.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/nearest.h"
#include "base/text.h"
#include "config/values.h"

#include <math.h>
#include <string.h>
#include <strings.h>

bool option_flag(const char *text, void *field, struct error *err)
{
    (void)text, (void)err;
    *(bool *)field = true;
    return true;
}

bool option_text(const char *text, void *field, struct error *err)
{
    *(const char **)field = text;
    return *text || error_set(err, "it is empty");
}

bool option_list(const char *text, void *field, struct error *err)
{
    struct text_list *list = field;
    array_push(list, text);
    return *text || error_set(err, "it is empty");
}

bool option_count(const char *text, void *field, struct error *err)
{
    return parse_count(text, field) || error_set(err, "expected a whole number");
}

bool option_duration(const char *text, void *field, struct error *err)
{
    return parse_duration(text, field) || error_set(err, "expected a time, such as 500ms or 1.5s");
}

bool option_percent(const char *text, void *field, struct error *err)
{
    char *end;
    double percent = strtod(text, &end);
    if (end == text || !value_is_blank(end + (*end == '%')) || !isfinite(percent) || percent < 0)
        return error_set(err, "expected a percentage, such as 5 or 0.5%%");
    *(double *)field = percent;
    return true;
}

const char *option_series(const char *before, struct text_list *words, const char *conjunction,
                          const char *after)
{
    static struct arena kept;
    struct buffer series = {0};
    text_append_series(&series, words->items, words->count, conjunction);
    const char *text = arena_printf(&kept, "%s%s%s", before, buffer_text(&series), after);
    buffer_free(&series);
    array_free(words);
    return text;
}

bool option_choose(const char *text, const char *const *choices, size_t *ret, struct error *err)
{
    struct nearest nearest = {.typed = text};
    size_t count = 0;
    for (; choices[count]; count++) {
        if (strcasecmp(text, choices[count]) == 0) {
            *ret = count;
            return true;
        }
        nearest_consider(&nearest, choices[count]);
    }
    struct buffer message = {0};
    text_append_series(&message, choices, count, "or");
    if (nearest.best)
        buffer_printf(&message, "; did you mean '%s'?", nearest.best);
    error_set(err, "expected %s", buffer_text(&message));
    buffer_free(&message);
    return false;
}
