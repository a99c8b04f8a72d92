// What the keys of `top` and `browse` have in common.
#ifndef INTERACTIVE_CONTROLS_H
#define INTERACTIVE_CONTROLS_H

#include "profile/dimensions.h"

// A selected row in a list that scrolls. A zeroed one is at the top.
struct list_cursor {
    size_t row, first; // the first on the screen
    size_t room;       // when it was last drawn
};

// False for a key that moves no cursor. Keys are bytes, or of enum screen_event.
bool cursor_press(struct list_cursor *cursor, int key, size_t count);
// Scrolls to the selected row, and returns how many rows from `first` on are on the screen.
size_t cursor_fit(struct list_cursor *cursor, size_t count, size_t room);

bool key_quits(int key);
bool key_enters(int key);
// Each goes round.
enum profile_event next_recorded_event(const struct recording *recording, enum profile_event event);
// Passes over those that need other traits than these.
const struct dimension *next_dimension(const struct dimension *by, enum profile_event event,
                                       unsigned traits);

#endif
