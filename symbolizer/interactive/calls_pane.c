// The chosen function between its callers and its callees.
#include "analysis/neighbours.h"
#include "interactive/pane.h"
#include "recording/catalog.h"

struct calls {
    struct neighbours neighbours;
    uint32_t function;
    struct list_cursor cursor; // over the callers, the function and the callees
    struct id_list trail;      // the functions that led here
};

static size_t row_count(const struct calls *calls)
{
    return calls->neighbours.callers.count + 1 + calls->neighbours.callees.count;
}

// The heaviest of each kind stands next to the function.
static struct neighbour row_at(const struct calls *calls, size_t row)
{
    size_t middle = calls->neighbours.callers.count;
    if (row == middle)
        return (struct neighbour){calls->function, calls->neighbours.total, .call.file = ""};
    return row < middle ? calls->neighbours.callers.items[middle - 1 - row]
                        : calls->neighbours.callees.items[row - middle - 1];
}

static void go_to(struct calls *calls, struct scene *scene, uint32_t function)
{
    neighbours_free(&calls->neighbours);
    calls->neighbours =
        neighbours_of(scene->now->profile, function, scene->options.view.hide_inlined);
    calls->function = scene->function = function;
    calls->cursor = (struct list_cursor){.row = calls->neighbours.callers.count};
}

static void open_calls(void *state, struct scene *scene)
{
    go_to(state, scene, scene->function);
}

static void close_calls(void *state)
{
    struct calls *calls = state;
    neighbours_free(&calls->neighbours);
    array_free(&calls->trail);
}

static void draw_calls(void *state, struct scene *scene, struct canvas *canvas, size_t rows)
{
    struct calls *calls = state;
    const struct profile *profile = scene->now->profile;
    size_t middle = calls->neighbours.callers.count, room = excess(rows, 1);
    if (calls->cursor.room == 0)
        calls->cursor.first = excess(middle, room / 2);
    size_t shown = cursor_fit(&calls->cursor, row_count(calls), room);
    struct table table = {.selected_row = calls->cursor.row - calls->cursor.first + 1};
    table_add_column(&table, "Total%", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Total", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Callers, then callees", COLUMN_NAME, COLUMN_ESSENTIAL);
    table_add_column(&table, "Module", COLUMN_MODULE, COLUMN_EXTRA);
    table_add_column(&table, "Call", COLUMN_PATH, COLUMN_USEFUL);
    for (size_t row = calls->cursor.first; row < calls->cursor.first + shown; row++) {
        struct neighbour each = row_at(calls, row);
        const struct profile_function *function = &profile->functions.items[each.function];
        const char *self =
            arena_printf(&table.texts, "(self %s)",
                         format_percent(calls->neighbours.self, profile->total.weight).text);
        view_add_share(&table, each.weight, profile->total.weight, true);
        view_add_weight(&table, profile->event, each.weight);
        table_add_cell(&table, (struct cell){row < middle   ? "from "
                                             : row > middle ? "  to "
                                                            : "",
                                             function->label, row == middle ? self : NULL,
                                             row == middle ? STYLE_HEADING : STYLE_PLAIN, false});
        table_add(&table, STYLE_FAINT, profile->modules.items[function->module].name);
        table_add(&table, STYLE_PLAIN, view_line_text(&table, each.call));
    }
    table_flush(&table, canvas);
}

static enum pane_reply press_calls(void *state, struct scene *scene, int key)
{
    struct calls *calls = state;
    size_t count = row_count(calls);
    if (key_enters(key) || key == SCREEN_KEY_RIGHT) {
        if (scene->function != calls->function)
            array_push(&calls->trail, calls->function);
        go_to(calls, scene, scene->function);
    } else if ((key == KEY_ESCAPE || key == SCREEN_KEY_LEFT) && calls->trail.count) {
        go_to(calls, scene, calls->trail.items[--calls->trail.count]);
    } else if (key == PANE_FIND || key == PANE_FIND_NEXT) {
        size_t step = 0, start = calls->cursor.row + (key == PANE_FIND_NEXT);
        while (step < count &&
               !scene_finds(scene, scene->now->profile->functions
                                       .items[row_at(calls, (start + step) % count).function]
                                       .label))
            step++;
        if (step == count)
            return PANE_IGNORED;
        calls->cursor.row = (start + step) % count;
    } else if (!cursor_press(&calls->cursor, key, count)) {
        return PANE_IGNORED;
    }
    scene->function = row_at(calls, calls->cursor.row).function;
    return PANE_DONE;
}

const struct pane calls_pane = {"Calls",
                                "Enter go there  Esc back",
                                sizeof(struct calls),
                                open_calls,
                                close_calls,
                                draw_calls,
                                press_calls};
