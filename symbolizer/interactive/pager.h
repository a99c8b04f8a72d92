// Scrolls through what a view prints, which is printed anew when the window's width changes.
#ifndef INTERACTIVE_PAGER_H
#define INTERACTIVE_PAGER_H

#include "interactive/controls.h"
#include "interactive/scene.h"

// Set `print`, with the rest zeroed.
struct pager {
    void (*print)(void *scene, struct canvas *canvas);
    char *text;
    struct text_list lines;
    size_t columns;
    struct list_cursor cursor; // it starts at the canvas's marked row
};

void pager_free(struct pager *pager);
void pager_draw(struct pager *pager, struct scene *scene, struct canvas *canvas, size_t rows);
// Goes to the next line that the scene's search finds; false if there is none.
bool pager_find(struct pager *pager, const struct scene *scene, bool skips_own_line);

#endif
