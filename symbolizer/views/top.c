#include "views/top.h"

#include "views/flat.h"
#include "views/memory_chart.h"
#include "views/screen.h"
#include "views/tree.h"

#include <string.h>

enum {
    KEY_ESCAPE = 27,
    KEY_END_OF_FILE = 4,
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

static void move_selection(struct top_view *view, int step)
{
    size_t row = selected_row(view), count = view->ranking.count;
    if (!count)
        return;
    if (row == count)
        row = 0;
    else if (step < 0 && row > 0)
        row--;
    else if (step > 0 && row + 1 < count)
        row++;
    free(view->selected_name);
    view->selected_name = identity_of(view, row);
}

static void clear_selection(struct top_view *view)
{
    free(view->selected_name);
    view->selected_name = NULL;
    view->shows_callers = false;
}

static void next_dimension(struct top_view *view)
{
    const struct dimension *by = view->options.by;
    do
        by = by[1].name ? by + 1 : dimensions;
    while (!dimension_suits(by, view->profile->event));
    view->options.by = by;
    clear_selection(view);
    rerank(view);
}

static void next_event(struct top_view *view)
{
    enum profile_event event = view->profile->event;
    do
        event = event + 1 == PROFILE_EVENT_END ? PROFILE_DEFAULT + 1 : event + 1;
    while (event != view->profile->event && !recording_has_event(view->recording, event));
    struct error ignored;
    rebuild(view, event, &ignored);
}

static void toggle_callers(struct top_view *view)
{
    if (view->shows_callers || !view->options.by->id_is_function) {
        view->shows_callers = false;
        return;
    }
    move_selection(view, 0);
    view->shows_callers = view->selected_name != NULL;
}

bool top_view_press(struct top_view *view, int key)
{
    switch (key) {
    case 'q':
    case 'Q':
    case KEY_END_OF_FILE:
    case SCREEN_CLOSED:
        return false;
    case 'j':
    case SCREEN_KEY_DOWN:
        move_selection(view, 1);
        break;
    case 'k':
    case SCREEN_KEY_UP:
        move_selection(view, -1);
        break;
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
        next_dimension(view);
        break;
    case 'e':
        next_event(view);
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
    if (selected == count)
        view->first_row = 0;
    else if (selected < view->first_row)
        view->first_row = selected;
    else if (selected >= view->first_row + room)
        view->first_row = selected + 1 - room;

    size_t shown = count - view->first_row < room ? count - view->first_row : room;
    struct table table = {.selected_row = selected == count ? 0 : selected - view->first_row + 1};
    flat_fill_table(&table, view->profile, view->options.by, view->ranking.items + view->first_row,
                    shown, NULL);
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
    while (canvas->rows_used + 1 < canvas->rows)
        canvas_blank_line(canvas);
    canvas_line(canvas, STYLE_FAINT, "q quit  s sort:%s  b by:%s  e event:%s  Enter %s  Space %s",
                view->options.sort_by_total ? "total" : "self", view->options.by->name,
                profile_event_name(view->profile->event), view->shows_callers ? "back" : "callers",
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
