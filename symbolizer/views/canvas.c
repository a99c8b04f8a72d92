#include "views/canvas.h"

#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_COLUMNS = 80,
    DEFAULT_ROWS = 30,
    HANGING_INDENT = 2,
};

// Only the terminal's own palette, which suits light and dark backgrounds alike.
static const char *const STYLE_CODES[] = {
    [STYLE_HEADING] = "1",     [STYLE_FAINT] = "2",         [STYLE_WARM] = "33",
    [STYLE_HOT] = "1;31",      [STYLE_BETTER] = "32",       [STYLE_WORSE] = "31",
    [STYLE_WARNING] = "33",    [STYLE_SELECTED] = "7",      [STYLE_BOX] = "30;43",
    [STYLE_OWN_BOX] = "30;42", [STYLE_FOUND_BOX] = "30;45",
};

static bool locale_is_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *name = getenv(variables[i]);
        if (name && *name)
            return strcasestr(name, "utf-8") || strcasestr(name, "utf8");
    }
    return false;
}

struct canvas canvas_for(FILE *device)
{
    bool is_terminal = isatty(fileno(device));
    return (struct canvas){
        .out = device,
        .columns = terminal_columns(device, is_terminal ? DEFAULT_COLUMNS : CANVAS_UNLIMITED),
        .rows = terminal_rows(device, DEFAULT_ROWS),
        .has_colour = terminal_wants_colour(device),
        .has_unicode = locale_is_utf8(),
        .is_terminal = is_terminal,
    };
}

char *canvas_capture(struct canvas *canvas, void (*draw)(void *context, struct canvas *canvas),
                     void *context)
{
    char *text = NULL;
    size_t size = 0;
    canvas->out = open_memstream(&text, &size);
    if (!canvas->out)
        out_of_memory();
    draw(context, canvas);
    if (fclose(canvas->out) != 0)
        out_of_memory();
    canvas->out = NULL;
    return text;
}

size_t canvas_rows_left(const struct canvas *canvas, size_t reserved, size_t least)
{
    size_t taken = canvas->rows_used + reserved;
    return canvas->rows > taken + least ? canvas->rows - taken : least;
}

void canvas_append_styled(const struct canvas *canvas, struct buffer *line, enum style style,
                          const char *safe_text)
{
    if (canvas->has_colour && style != STYLE_PLAIN && *safe_text)
        buffer_printf(line, "\033[%sm%s\033[m", STYLE_CODES[style], safe_text);
    else
        buffer_append_text(line, safe_text);
}

void canvas_put_line(struct canvas *canvas, const char *safe_line)
{
    fprintf(canvas->out, "%s\n", safe_line);
    canvas->rows_used++;
}

// Reverse video is no colour, and without it the selection could not be seen.
void canvas_put_selected_line(struct canvas *canvas, const char *safe_line)
{
    struct buffer styled = {0};
    canvas_append_styled(&(struct canvas){.has_colour = true}, &styled, STYLE_SELECTED, safe_line);
    canvas_put_line(canvas, buffer_text(&styled));
    buffer_free(&styled);
}

void canvas_blank_line(struct canvas *canvas)
{
    canvas_put_line(canvas, "");
}

static void put_fitted(struct canvas *canvas, enum style style, const char *text)
{
    struct buffer safe = {0}, line = {0};
    text_append_fitted(&safe, text, canvas->columns);
    canvas_append_styled(canvas, &line, style, buffer_text(&safe));
    canvas_put_line(canvas, buffer_text(&line));
    buffer_free(&safe);
    buffer_free(&line);
}

void canvas_line(struct canvas *canvas, enum style style, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    put_fitted(canvas, style, buffer_text(&text));
    buffer_free(&text);
}

void canvas_paragraph(struct canvas *canvas, enum style style, const char *format, ...)
{
    struct buffer text = {0}, line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    for (const char *rest = buffer_text(&text); *rest;) {
        size_t room = canvas->columns > line.size ? canvas->columns - line.size : 0;
        rest = text_append_line(&line, rest, room);
        put_fitted(canvas, style, line.data);
        buffer_truncate(&line, 0);
        buffer_printf(&line, "%*s", HANGING_INDENT, "");
    }
    buffer_free(&text);
    buffer_free(&line);
}

enum style style_of_share(uint64_t part, uint64_t whole)
{
    double share = share_of(part, whole);
    if (share >= 0.2)
        return STYLE_HOT;
    return share >= 0.05 ? STYLE_WARM : STYLE_PLAIN;
}
