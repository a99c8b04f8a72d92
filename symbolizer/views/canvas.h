// Where a view draws: a stream, with the room and the colours that it has. Every text that passes
// through here is made safe for a terminal.
#ifndef VIEWS_CANVAS_H
#define VIEWS_CANVAS_H

#include "base/buffer.h"

#include <stdint.h>
#include <stdio.h>

// The width of a pipe or a file, where nothing is cut.
#define CANVAS_UNLIMITED SIZE_MAX

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_WARM,
    STYLE_HOT,
    STYLE_BETTER,
    STYLE_WORSE,
    STYLE_WARNING,
    STYLE_SELECTED,
    // Of a flame graph.
    STYLE_BOX,
    STYLE_OWN_BOX,
    STYLE_FOUND_BOX,
};

struct canvas {
    FILE *out;
    size_t columns, rows;
    size_t rows_used;
    size_t marked_row; // counted from 1: the first that a table marked as the one to look at
    bool has_colour, has_unicode;
    bool is_terminal;
};

// Takes its size and abilities from `device` and the environment.
struct canvas canvas_for(FILE *device);
// Has `draw` draw into memory and not to its stream. Free the text.
char *canvas_capture(struct canvas *canvas, void (*draw)(void *context, struct canvas *canvas),
                     void *context);
// The rows that are free after keeping `reserved`, but at least `least`.
size_t canvas_rows_left(const struct canvas *canvas, size_t reserved, size_t least);

void canvas_blank_line(struct canvas *canvas);
// One line, cut to the width.
void canvas_line(struct canvas *canvas, enum style style, const char *format, ...) PRINTF_LIKE(3);
// Wrapped at spaces; later lines are indented.
void canvas_paragraph(struct canvas *canvas, enum style style, const char *format, ...)
    PRINTF_LIKE(3);

// For those who compose a line themselves, from text that is safe already.
void canvas_append_styled(const struct canvas *canvas, struct buffer *line, enum style style,
                          const char *safe_text);
void canvas_put_line(struct canvas *canvas, const char *safe_line);
void canvas_put_selected_line(struct canvas *canvas, const char *safe_line);

// How much a share of the profile should stand out.
enum style style_of_share(uint64_t part, uint64_t whole);

#endif
