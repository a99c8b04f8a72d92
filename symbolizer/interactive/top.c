#include "interactive/top.h"

#include "interactive/screen.h"
#include "views/flat.h"
#include "views/memory_chart.h"
#include "views/tree.h"

#include <string.h>

enum {
    RESERVED_ROWS = 2, // the titles and the keys
    ROWS_FOR_CHART = 20,
};

static void rerank(struct top_view *view)
{
    if (!dimension_suits(view->options.by, view->profile->event))
        view->options.by = BY_FUNCTION;
    array_free(&view->ranking);
    view->ranking = ranking_build(view->profile, &view->options);
}

static bool rebuild(struct top_view *view, enum profile_event event, struct error *err)
{
    struct profile *profile = assessed_profile(view->recording, event, err);
    if (!profile)
        return false;
    profile_destroy(view->profile);
    view->profile = profile;
    rerank(view);
    return true;
}

bool top_view_start(struct top_view *view, struct error *err)
{
    return rebuild(view, PROFILE_DEFAULT, err);
}

bool top_view_refresh(struct top_view *view, struct error *err)
{
    if (view->is_frozen)
        return true;
    enum profile_event event = view->profile->event;
    profile_destroy(view->profile);
    view->profile = NULL;
    recording_poll(view->recording);
    return rebuild(view, event, err) || rebuild(view, PROFILE_DEFAULT, err);
}

void top_view_free(struct top_view *view)
{
    array_free(&view->ranking);
    profile_destroy(view->profile);
    free(view->selected_name);
}

// Lines of one function share a name, so theirs includes the line. To be freed.
static char *identity_of(const struct top_view *view, size_t row)
{
    const struct ranked *ranked = &view->ranking.items[row];
    if (view->options.by == BY_FUNCTION)
        return mem_strdup(ranked->name);
    return mem_printf("%s\n%s:%u %llx", ranked->name, ranked->source.file, ranked->source.line,
                      (unsigned long long)ranked->address);
}

// The number of rows if nothing is selected, or if that has left the window.
static size_t selected_row(const struct top_view *view)
{
    for (size_t row = 0; view->selected_name && row < view->ranking.count; row++) {
        char *identity = identity_of(view, row);
        bool is_selected = strcmp(identity, view->selected_name) == 0;
        free(identity);
        if (is_selected)
            return row;
    }
    return view->ranking.count;
}

// The first key selects the first row.
static bool move_selection(struct top_view *view, int key)
{
    size_t row = selected_row(view), count = view->ranking.count;
    view->cursor.row = row;
    if (!count || !cursor_press(&view->cursor, key, count))
        return false;
    free(view->selected_name);
    view->selected_name = identity_of(view, row == count ? 0 : view->cursor.row);
    return true;
}

static void clear_selection(struct top_view *view)
{
    free(view->selected_name);
    view->selected_name = NULL;
    view->shows_callers = false;
}

static void toggle_callers(struct top_view *view)
{
    if (view->shows_callers || !view->options.by->id_is_function) {
        view->shows_callers = false;
        return;
    }
    if (selected_row(view) == view->ranking.count)
        move_selection(view, SCREEN_KEY_HOME);
    view->shows_callers = view->selected_name != NULL;
}

bool top_view_press(struct top_view *view, int key)
{
    struct error ignored;
    if (key_quits(key) || move_selection(view, key))
        return !key_quits(key);
    switch (key) {
    case '\n':
    case '\r':
    case SCREEN_KEY_RIGHT:
        toggle_callers(view);
        break;
    case KEY_ESCAPE:
    case SCREEN_KEY_LEFT:
        if (!view->shows_callers)
            clear_selection(view);
        view->shows_callers = false;
        break;
    case 's':
        view->options.sort_by_total = !view->options.sort_by_total;
        rerank(view);
        break;
    case 'b':
        view->options.by = next_dimension(view->options.by, view->profile->event, EVERY_TRAIT);
        clear_selection(view);
        rerank(view);
        break;
    case 'e':
        rebuild(view, next_recorded_event(view->recording, view->profile->event), &ignored);
        break;
    case ' ':
        view->is_frozen = !view->is_frozen;
        break;
    default:
        break;
    }
    return true;
}

static const char *run_state(const struct top_view *view)
{
    const struct health *health = view->profile->health;
    if (view->is_frozen)
        return "frozen";
    if (!health->is_running)
        return "ended";
    return health->is_paused ? "paused" : "running";
}

static void draw_title(const struct top_view *view, struct canvas *canvas)
{
    const struct profile *profile = view->profile;
    uint64_t span_ns =
        profile->end_ns > profile->begin_ns ? profile->end_ns - profile->begin_ns : 0;
    struct buffer text = {0};
    buffer_printf(&text, "%s%s[%s]: %s of %s", profile->program, *profile->program ? " " : "",
                  run_state(view), format_weight(profile->event, profile->total.weight).text,
                  view_measure_name(profile->event));
    if (!profile_events[profile->event].is_snapshot && span_ns)
        buffer_printf(&text, " in the last %s", format_duration(span_ns).text);
    if (profile->event == PROFILE_CPU && span_ns)
        buffer_printf(&text, " (%.2f cores)", share_of(profile->total.weight, span_ns));
    canvas_line(canvas, STYLE_HEADING, "%s", buffer_text(&text));
    buffer_free(&text);
}

// The list matters most here, so a small screen keeps only the health line.
static void draw_health(const struct top_view *view, struct canvas *canvas)
{
    const struct health *health = view->profile->health;
    view_print_health_summary("Health:", health, canvas);
    for (size_t i = 0; i < health->warnings.count && canvas->rows_used < canvas->rows / 4; i++)
        canvas_paragraph(canvas, STYLE_WARNING, "Warning: %s", health->warnings.items[i]);
}

static size_t rows_for_list(const struct top_view *view, const struct canvas *canvas)
{
    size_t room = canvas_rows_left(canvas, RESERVED_ROWS, 1);
    size_t asked = view_rows_to_show(&view->options, view->ranking.count, room);
    return view->takes_keys && asked > room ? room : asked;
}

static void draw_list(struct top_view *view, struct canvas *canvas)
{
    size_t count = view->ranking.count, selected = selected_row(view);
    size_t room = rows_for_list(view, canvas);
    view->cursor.row = selected == count ? 0 : selected;
    size_t shown = cursor_fit(&view->cursor, count, room);
    struct table table = {.selected_row =
                              selected == count ? 0 : selected - view->cursor.first + 1};
    flat_fill_table(&table, view->profile, view->options.by,
                    view->ranking.items + view->cursor.first, shown, NULL);
    table_flush(&table, canvas);
}

static void draw_body(struct top_view *view, struct canvas *canvas)
{
    size_t selected = selected_row(view);
    if (view->shows_callers && selected < view->ranking.count)
        callers_print(&(struct view_request){view->profile, &view->options,
                                             .function = view->ranking.items[selected].id},
                      canvas);
    else if (view->shows_callers)
        canvas_line(canvas, STYLE_FAINT, "The selected function has no recent samples.");
    else if (view->ranking.count)
        draw_list(view, canvas);
    else if (view->profile->health->is_paused)
        canvas_line(canvas, STYLE_FAINT, "Sampling is off; 'sampler resume' switches it on.");
    else
        canvas_line(canvas, STYLE_FAINT, "No recent samples.");
}

static void draw_keys(const struct top_view *view, struct canvas *canvas)
{
    screen_draw_keys(canvas, "q quit  s sort:%s  b by:%s  e event:%s  Enter %s  Space %s",
                     view->options.sort_by_total ? "total" : "self", view->options.by->name,
                     profile_event_name(view->profile->event),
                     view->shows_callers ? "back" : "callers",
                     view->is_frozen ? "go on" : "freeze");
}

void top_view_draw(struct top_view *view, struct canvas *canvas)
{
    draw_title(view, canvas);
    draw_health(view, canvas);
    canvas_blank_line(canvas);
    if (canvas->rows >= ROWS_FOR_CHART)
        memory_chart_print(view->profile, canvas);
    draw_body(view, canvas);
    if (view->takes_keys)
        draw_keys(view, canvas);
}
