// The functions, or any other kind of --by.
#include "interactive/pane.h"
#include "recording/catalog.h"
#include "views/flat.h"

static const struct ranking *ranking_of(struct scene *scene)
{
    return scene_ranking(scene, scene->options.view.by, scene->options.view.sort_by_total);
}

static void choose_function(const struct list_cursor *cursor, struct scene *scene)
{
    const struct ranking *ranking = ranking_of(scene);
    if (scene->options.view.by->id_is_function && cursor->row < ranking->count)
        scene->function = ranking->items[cursor->row].id;
}

static void open_list(void *state, struct scene *scene)
{
    struct list_cursor *cursor = state;
    const struct ranking *ranking = ranking_of(scene);
    for (size_t i = ranking->count; scene->options.view.by->id_is_function && i-- > 0;)
        cursor->row = ranking->items[i].id == scene->function ? i : cursor->row;
    choose_function(cursor, scene);
}

static void draw_list(void *state, struct scene *scene, struct canvas *canvas, size_t rows)
{
    struct list_cursor *cursor = state;
    const struct ranking *ranking = ranking_of(scene);
    size_t shown = cursor_fit(cursor, ranking->count, excess(rows, 1));
    struct table table = {.selected_row = cursor->row - cursor->first + 1};
    flat_fill_table(&table, scene->now->profile, scene->options.view.by,
                    ranking->items + cursor->first, shown, NULL);
    table_flush(&table, canvas);
}

static enum pane_reply press_list(void *state, struct scene *scene, int key)
{
    struct list_cursor *cursor = state;
    struct view_options *options = &scene->options.view;
    const struct ranking *ranking = ranking_of(scene);
    if (key_enters(key) || key == SCREEN_KEY_RIGHT)
        return options->by->id_is_function ? PANE_WANTS_CALLS : PANE_IGNORED;
    if (key == 's' || key == 'b') {
        options->sort_by_total ^= key == 's';
        options->by =
            key == 'b' ? next_dimension(options->by, scene->now->event, SCENE_TRAITS) : options->by;
        *cursor = (struct list_cursor){0};
    } else if (key == PANE_FIND || key == PANE_FIND_NEXT) {
        size_t step = 0, start = cursor->row + (key == PANE_FIND_NEXT);
        while (step < ranking->count &&
               !scene_finds(scene, ranking->items[(start + step) % ranking->count].name))
            step++;
        if (step == ranking->count)
            return PANE_IGNORED;
        cursor->row = (start + step) % ranking->count;
    } else if (!cursor_press(cursor, key, ranking->count)) {
        return PANE_IGNORED;
    }
    choose_function(cursor, scene);
    return PANE_DONE;
}

const struct pane list_pane = {"Functions",
                               "Enter calls  s sort  b by",
                               sizeof(struct list_cursor),
                               open_list,
                               NULL,
                               draw_list,
                               press_list};
