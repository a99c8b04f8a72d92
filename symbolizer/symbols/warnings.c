#include "symbols/warnings.h"

#include "base/buffer.h"

#include <string.h>

enum {
    MAX_WARNINGS = 16
};

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);

    bool wanted = warnings->count < MAX_WARNINGS;
    for (size_t i = 0; wanted && i < warnings->count; i++)
        wanted = strcmp(warnings->items[i], buffer_text(&text)) != 0;
    if (wanted)
        array_push(warnings, mem_strdup(buffer_text(&text)));
    buffer_free(&text);
}

void warnings_add_all(struct warnings *warnings, const struct warnings *more)
{
    for (size_t i = 0; i < more->count; i++)
        warnings_add(warnings, "%s", more->items[i]);
}

void warnings_drop_first(struct warnings *warnings, size_t count)
{
    for (size_t i = 0; i < warnings->count; i++) {
        if (i < count)
            free(warnings->items[i]);
        else
            warnings->items[i - count] = warnings->items[i];
    }
    warnings->count -= count;
}

void warnings_free(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        free(warnings->items[i]);
    array_free(warnings);
}
