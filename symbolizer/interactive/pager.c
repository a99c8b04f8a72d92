#include "interactive/pager.h"

void pager_free(struct pager *pager)
{
    free(pager->text);
    array_free(&pager->lines);
}

static void print_anew(struct pager *pager, struct scene *scene, struct canvas canvas, size_t rows)
{
    bool is_first = !pager->text;
    pager_free(pager);
    scene_warn_of_wait(scene);
    canvas.rows_used = canvas.marked_row = 0;
    pager->text = canvas_capture(&canvas, pager->print, scene);
    pager->columns = canvas.columns;
    for (char *rest = pager->text, *line; (line = strsep(&rest, "\n")) && rest;)
        array_push(&pager->lines, line);
    if (is_first && canvas.marked_row)
        pager->cursor = (struct list_cursor){
            canvas.marked_row - 1, canvas.marked_row < rows ? 0 : canvas.marked_row - rows / 2, 0};
}

// Names are made safe before they get here, so each escape is a canvas's own.
static void append_without_styles(struct buffer *out, const char *line)
{
    while (*line) {
        size_t length = strcspn(line, "\033");
        buffer_append(out, line, length);
        line += length;
        line += *line ? strcspn(line, "m") + 1 : 0;
    }
}

void pager_draw(struct pager *pager, struct scene *scene, struct canvas *canvas, size_t rows)
{
    if (!pager->text || pager->columns != canvas->columns)
        print_anew(pager, scene, *canvas, rows);
    size_t shown = cursor_fit(&pager->cursor, pager->lines.count, rows);
    for (size_t i = pager->cursor.first; i < pager->cursor.first + shown; i++) {
        struct buffer plain = {0};
        append_without_styles(&plain, pager->lines.items[i]);
        if (i == pager->cursor.row)
            canvas_put_selected_line(canvas, plain.size ? plain.data : " ");
        else
            canvas_put_line(canvas, pager->lines.items[i]);
        buffer_free(&plain);
    }
}

bool pager_find(struct pager *pager, const struct scene *scene, bool skips_own_line)
{
    struct buffer plain = {0};
    bool is_found = false;
    for (size_t step = 0; step < pager->lines.count && !is_found; step++) {
        size_t i = (pager->cursor.row + skips_own_line + step) % pager->lines.count;
        buffer_truncate(&plain, 0);
        append_without_styles(&plain, pager->lines.items[i]);
        is_found = scene_finds(scene, buffer_text(&plain));
        pager->cursor.row = is_found ? i : pager->cursor.row;
    }
    buffer_free(&plain);
    return is_found;
}
