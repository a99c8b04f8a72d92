// The chosen function's source, and its instructions.
#include "interactive/pager.h"
#include "interactive/pane.h"
#include "views/assembly.h"

static void print_source(void *context, struct canvas *canvas)
{
    const struct scene *scene = context;
    struct error err;
    if (!listing_print(scene->now->profile, &scene->options, scene->function, canvas, &err))
        canvas_paragraph(canvas, STYLE_WARNING, "%s.", err.message);
}

static void print_assembly(void *context, struct canvas *canvas)
{
    const struct scene *scene = context;
    struct disassembly disassembly;
    struct error err;
    if (disassembly_build(&disassembly, scene->recording, scene->now->profile, scene->function,
                          &err))
        assembly_print(scene->now->profile, &scene->options, scene->function, &disassembly, canvas);
    else
        canvas_paragraph(canvas, STYLE_WARNING, "%s.", err.message);
    disassembly_free(&disassembly);
}

static void open_source(void *pager, struct scene *scene)
{
    (void)scene;
    *(struct pager *)pager = (struct pager){.print = print_source};
}

static void open_assembly(void *pager, struct scene *scene)
{
    (void)scene;
    *(struct pager *)pager = (struct pager){.print = print_assembly};
}

static void close_listing(void *pager)
{
    pager_free(pager);
}

static void draw_listing(void *pager, struct scene *scene, struct canvas *canvas, size_t rows)
{
    pager_draw(pager, scene, canvas, rows);
}

static enum pane_reply press_listing(void *state, struct scene *scene, int key)
{
    struct pager *pager = state;
    if (key == 'a') {
        scene->options.shows_all = !scene->options.shows_all;
        pager_free(pager);
        *pager = (struct pager){.print = pager->print};
        return PANE_DONE;
    }
    bool is_done = key == PANE_FIND || key == PANE_FIND_NEXT
                       ? pager_find(pager, scene, key == PANE_FIND_NEXT)
                       : cursor_press(&pager->cursor, key, pager->lines.count);
    return is_done ? PANE_DONE : PANE_IGNORED;
}

const struct pane source_pane = {"Source",     "a all lines  Esc back", sizeof(struct pager),
                                 open_source,  close_listing,           draw_listing,
                                 press_listing};
const struct pane assembly_pane = {"Assembly",    "a all code  Esc back", sizeof(struct pager),
                                   open_assembly, close_listing,          draw_listing,
                                   press_listing};
