#include "interactive/browser.h"

#include "interactive/pager.h"
#include "interactive/pane.h"
#include "recording/catalog.h"

#define LONG_WAIT_MS (3600 * 1000)

enum {
    PANE_COUNT = 6,
    LONGEST_SEARCH = 200,
    COLUMNS_FOR_TITLES = 64,
};

enum mode {
    MODE_PANE,
    MODE_SEARCH,
    MODE_THREADS,
    MODE_HELP,
};

// A digit chooses one by its place.
static const struct pane *const panes[PANE_COUNT] = {&list_pane,   &calls_pane,    &tree_pane,
                                                     &source_pane, &assembly_pane, &flame_pane};

struct browser {
    struct scene *scene;
    size_t pane, earlier_pane;
    void *state; // the pane's; NULL if the profile is empty
    enum mode mode;
    bool has_missed; // the search
    struct list_cursor threads;
    uint64_t earlier_tid;
    struct pager help;
};

static void close_pane(struct browser *browser)
{
    if (browser->state && panes[browser->pane]->close)
        panes[browser->pane]->close(browser->state);
    free(browser->state);
    browser->state = NULL;
}

static void open_pane(struct browser *browser, size_t pane)
{
    struct scene *scene = browser->scene;
    close_pane(browser);
    browser->earlier_pane = pane == browser->pane ? browser->earlier_pane : browser->pane;
    browser->pane = pane;
    if (scene->now->profile->rows.count == 0)
        return;
    if (scene->function == NO_FUNCTION)
        scene->function = scene_ranking(scene, BY_FUNCTION, false)->items->id;
    browser->state = mem_alloc(1, panes[pane]->state_size);
    panes[pane]->open(browser->state, scene);
}

// A list starts from its top again, where the news are.
static void switch_to(struct browser *browser, enum profile_event event, uint64_t tid,
                      bool only_mine)
{
    close_pane(browser);
    if (panes[browser->pane] == &list_pane)
        browser->scene->function = NO_FUNCTION;
    scene_switch(browser->scene, event, tid, only_mine);
    open_pane(browser, browser->pane);
}

static const struct ranking *threads_of(struct browser *browser)
{
    return scene_ranking(browser->scene, dimension_named("thread"), false);
}

static void print_help(void *context, struct canvas *canvas)
{
    static const char *const keys[][2] = {
        {"1 to 6, Tab", "Change the pane. Each shows the function that was last selected"},
        {"Arrows, j, k", "Move; so do PgUp, PgDn, Home and End"},
        {"Enter, Esc", "Go in, and go back"},
        {"/, n", "Search for a part of a name; go to the next match"},
        {"e", "Show the next event"},
        {"t", "Choose one thread, or all"},
        {"m", "Switch --mine, which charges library code to your lines"},
        {"s, b", "In Functions: change --sort, and change --by"},
        {"a", "In Source and Assembly: show all of a long function"},
        {"q", "Quit"},
    };
    const struct scene *scene = context;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        canvas_paragraph(canvas, STYLE_PLAIN, "%-13s %s", keys[i][0], keys[i][1]);
    canvas_blank_line(canvas);
    canvas->is_terminal = false; // so that no note gives way
    view_print_heading(scene->now->profile, NULL, canvas);
}

static void draw_top(const struct browser *browser, struct canvas *canvas)
{
    const struct outlook *now = browser->scene->now;
    const struct profile *profile = now->profile;
    const struct health *health = profile->health;
    struct buffer text = {0};
    buffer_printf(&text, "%s: %s of %s, %s sample%s", profile->program,
                  format_weight(profile->event, profile->total.weight).text,
                  view_measure_name(profile->event), format_count(profile->total.samples).text,
                  plural(profile->total.samples));
    if (now->tid)
        buffer_printf(&text, ", thread %llu", (unsigned long long)now->tid);
    if (profile->total.weight != profile->unfiltered_weight)
        buffer_printf(&text, " (%s of all)",
                      format_percent(profile->total.weight, profile->unfiltered_weight).text);
    canvas_line(canvas, STYLE_HEADING, "%s%s%s", text.data,
                profile->has_window ? ", in a window" : "", now->only_mine ? ", mine" : "");
    buffer_truncate(&text, 0);
    for (size_t i = 0; i < health->summary.count; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", health->summary.items[i]);
    if (health->warnings.count)
        canvas_line(canvas, STYLE_WARNING, "%zu warning%s, see ?: %s", health->warnings.count,
                    plural(health->warnings.count), health->warnings.items[0]);
    else
        canvas_line(canvas, STYLE_FAINT, "Health%s: %s",
                    health->notes.count ? " (notes under ?)" : "", buffer_text(&text));
    buffer_truncate(&text, 0);
    for (size_t i = 0; i < PANE_COUNT; i++) {
        bool is_shown = i == browser->pane,
             has_title = is_shown || canvas->columns >= COLUMNS_FOR_TITLES;
        buffer_printf(&text, "%s%zu%s%s%s", is_shown ? "[" : " ", i + 1, has_title ? " " : "",
                      has_title ? panes[i]->title : "", is_shown ? "]" : " ");
    }
    canvas_line(canvas, STYLE_PLAIN, "%s", text.data);
    buffer_free(&text);
}

// Its first row is that of all threads.
static void draw_threads(struct browser *browser, struct canvas *canvas, size_t rows)
{
    const struct ranking *threads = threads_of(browser);
    const struct profile *profile = browser->scene->now->profile;
    size_t shown = cursor_fit(&browser->threads, threads->count + 1, excess(rows, 1)),
           first = browser->threads.first;
    struct table table = {.selected_row = browser->threads.row - first + 1};
    table_add_column(&table, "Share", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Thread", COLUMN_TEXT, COLUMN_ESSENTIAL);
    for (size_t i = first; i < first + shown; i++) {
        view_add_share(&table, i ? threads->items[i - 1].self.weight : profile->total.weight,
                       profile->total.weight, false);
        table_add(&table, STYLE_PLAIN, i ? threads->items[i - 1].name : "All threads");
    }
    table_flush(&table, canvas);
}

static void draw(void *context, struct canvas *canvas)
{
    struct browser *browser = context;
    struct scene *scene = browser->scene;
    const struct pane *pane = panes[browser->pane];
    draw_top(browser, canvas);
    size_t rows = excess(canvas->rows, canvas->rows_used + 1);
    if (browser->mode == MODE_HELP)
        pager_draw(&browser->help, scene, canvas, rows);
    else if (browser->mode == MODE_THREADS)
        draw_threads(browser, canvas, rows);
    else if (browser->state)
        pane->draw(browser->state, scene, canvas, rows);
    else
        canvas_line(canvas, STYLE_PLAIN, "No samples.");
    if (browser->mode == MODE_SEARCH)
        screen_draw_keys(canvas, "/%s_%s", buffer_text(&scene->search),
                         browser->has_missed ? "  (not found)" : "");
    else if (browser->mode != MODE_PANE)
        screen_draw_keys(canvas, "q quit  %sEsc back",
                         browser->mode == MODE_THREADS ? "Enter choose  " : "");
    else if (browser->has_missed)
        screen_draw_keys(canvas, "'%s' is not found in this pane.", buffer_text(&scene->search));
    else
        screen_draw_keys(canvas, "q quit  ? help  / search  e event  t thread  m mine  %s",
                         pane->keys);
}

static void find(struct browser *browser, int request)
{
    browser->has_missed =
        browser->scene->search.size && browser->state &&
        panes[browser->pane]->press(browser->state, browser->scene, request) == PANE_IGNORED;
}

static void press_in_search(struct browser *browser, int key)
{
    struct buffer *search = &browser->scene->search;
    size_t size = search->size;
    if (key == KEY_DELETE || key == '\b')
        while (size && ((unsigned char)search->data[--size] & 0xc0) == 0x80)
            continue;
    buffer_truncate(search, key == KEY_ESCAPE ? 0 : size);
    if (key >= ' ' && key < SCREEN_TIMEOUT && key != KEY_DELETE && size < LONGEST_SEARCH)
        buffer_append_char(search, (char)key);
    if (key_enters(key) || key == KEY_ESCAPE)
        browser->mode = MODE_PANE;
    find(browser, PANE_FIND);
}

static void press_in_threads(struct browser *browser, int key)
{
    const struct outlook *now = browser->scene->now;
    const struct ranking *threads = threads_of(browser);
    size_t row = browser->threads.row;
    if (cursor_press(&browser->threads, key, threads->count + 1) ||
        !(key_enters(key) || key == KEY_ESCAPE))
        return;
    uint64_t tid = row ? now->profile->threads.items[threads->items[row - 1].id].tid : 0;
    browser->mode = MODE_PANE;
    switch_to(browser, now->event, key == KEY_ESCAPE ? browser->earlier_tid : tid, now->only_mine);
}

static void press_in_pane(struct browser *browser, int key)
{
    struct scene *scene = browser->scene;
    const struct outlook *now = scene->now;
    enum pane_reply reply =
        browser->state ? panes[browser->pane]->press(browser->state, scene, key) : PANE_IGNORED;
    browser->has_missed = false;
    if (reply == PANE_WANTS_CALLS)
        open_pane(browser, 1);
    if (reply != PANE_IGNORED)
        return;
    if (key >= '1' && key < '1' + PANE_COUNT) {
        open_pane(browser, (size_t)(key - '1'));
    } else if (key == '\t' || (key == KEY_ESCAPE && browser->pane)) {
        open_pane(browser, key == '\t' ? (browser->pane + 1) % PANE_COUNT : browser->earlier_pane);
        browser->earlier_pane = key == '\t' ? browser->earlier_pane : 0;
    } else if (key == 'e') {
        switch_to(browser, next_recorded_event(scene->recording, now->event), now->tid,
                  now->only_mine);
    } else if (key == 'm') {
        switch_to(browser, now->event, now->tid, !now->only_mine);
    } else if (key == 't') {
        browser->earlier_tid = now->tid;
        browser->threads = (struct list_cursor){0};
        browser->mode = MODE_THREADS;
        switch_to(browser, now->event, 0, now->only_mine);
    } else if (key == '/') {
        buffer_truncate(&scene->search, 0);
        browser->mode = MODE_SEARCH;
    } else if (key == 'n') {
        find(browser, PANE_FIND_NEXT);
    } else if (key == '?' || key == 'h') {
        pager_free(&browser->help);
        browser->help = (struct pager){.print = print_help};
        browser->mode = MODE_HELP;
    }
}

// False to quit.
static bool press(struct browser *browser, int key)
{
    if (key == SCREEN_REDRAW || key == SCREEN_TIMEOUT)
        return true;
    if (key_quits(key) && (browser->mode != MODE_SEARCH || key == SCREEN_CLOSED))
        return false;
    if (browser->mode == MODE_SEARCH)
        press_in_search(browser, key);
    else if (browser->mode == MODE_THREADS)
        press_in_threads(browser, key);
    else if (browser->mode == MODE_PANE)
        press_in_pane(browser, key);
    else if (!cursor_press(&browser->help.cursor, key, browser->help.lines.count))
        browser->mode = MODE_PANE;
    return true;
}

void browse(struct scene *scene)
{
    struct browser browser = {.scene = scene};
    screen_open();
    open_pane(&browser, 0);
    do
        screen_show(draw, &browser);
    while (press(&browser, screen_wait(LONG_WAIT_MS)));
    screen_close();
    close_pane(&browser);
    pager_free(&browser.help);
}
