// The picture that `top` shows, and what its keys do. It knows nothing of the terminal.
#ifndef INTERACTIVE_TOP_H
#define INTERACTIVE_TOP_H

#include "interactive/controls.h"
#include "views/ranking.h"

struct top_view {
    // Set by the caller, with the rest zeroed.
    struct recording *recording;
    struct view_options options;
    bool takes_keys;

    struct profile *profile;
    struct ranking ranking;
    // The selection follows a name, as rows change places. NULL until an arrow is pressed.
    char *selected_name;
    struct list_cursor cursor;
    bool shows_callers, is_frozen;
};

// Builds the first picture from what the recording has read.
bool top_view_start(struct top_view *view, struct error *err);
// Reads on, unless the picture is frozen.
bool top_view_refresh(struct top_view *view, struct error *err);
// Takes a byte or an enum screen_event. False if it means "quit".
bool top_view_press(struct top_view *view, int key);
void top_view_draw(struct top_view *view, struct canvas *canvas);
// Leaves the recording open.
void top_view_free(struct top_view *view);

#endif
