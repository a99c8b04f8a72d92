// The picture that `top` shows, and what its keys do. It knows nothing of the terminal.
#ifndef VIEWS_LIVE_H
#define VIEWS_LIVE_H

#include "views/ranking.h"

struct live_view {
    // Set by the caller, with the rest zeroed.
    struct recording *recording;
    struct view_options options;
    bool takes_keys;

    struct profile *profile;
    struct ranking ranking;
    // The selection follows a name, as rows change places. NULL until an arrow is pressed.
    char *selected_name;
    size_t first_row;
    bool shows_callers, is_frozen;
};

// Builds the first picture from what the recording has read.
bool live_view_start(struct live_view *view, struct error *err);
// Reads on, unless the picture is frozen.
bool live_view_refresh(struct live_view *view, struct error *err);
// Takes a byte or an enum screen_event. False if it means "quit".
bool live_view_press(struct live_view *view, int key);
void live_view_draw(struct live_view *view, struct canvas *canvas);
// Leaves the recording open.
void live_view_free(struct live_view *view);

#endif
