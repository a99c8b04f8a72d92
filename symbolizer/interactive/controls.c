#include "interactive/controls.h"

#include "interactive/screen.h"
#include "recording/catalog.h"

bool cursor_press(struct list_cursor *cursor, int key, size_t count)
{
    size_t page = larger(excess(cursor->room, 1), 1);
    if (key == SCREEN_KEY_DOWN || key == 'j')
        cursor->row++;
    else if (key == SCREEN_KEY_UP || key == 'k')
        cursor->row = excess(cursor->row, 1);
    else if (key == SCREEN_KEY_PAGE_DOWN)
        cursor->row += page;
    else if (key == SCREEN_KEY_PAGE_UP)
        cursor->row = excess(cursor->row, page);
    else if (key == SCREEN_KEY_HOME || key == 'g')
        cursor->row = 0;
    else if (key == SCREEN_KEY_END || key == 'G')
        cursor->row = count;
    else
        return false;
    cursor->row = smaller(cursor->row, excess(count, 1));
    return true;
}

size_t cursor_fit(struct list_cursor *cursor, size_t count, size_t room)
{
    cursor->room = room;
    cursor->row = smaller(cursor->row, excess(count, 1));
    cursor->first = smaller(smaller(cursor->first, cursor->row), excess(count, room));
    cursor->first = larger(cursor->first, smaller(excess(cursor->row + 1, room), cursor->row));
    return smaller(count - cursor->first, room);
}

bool key_quits(int key)
{
    return key == 'q' || key == 'Q' || key == KEY_END_OF_FILE || key == SCREEN_CLOSED;
}

bool key_enters(int key)
{
    return key == '\n' || key == '\r';
}

enum profile_event next_recorded_event(const struct recording *recording, enum profile_event event)
{
    enum profile_event next = event;
    do
        next = next + 1 == PROFILE_EVENT_END ? PROFILE_DEFAULT + 1 : next + 1;
    while (next != event && !recording_has_event(recording, next));
    return next;
}

const struct dimension *next_dimension(const struct dimension *by, enum profile_event event,
                                       unsigned traits)
{
    do
        by = by[1].name ? by + 1 : dimensions;
    while (!dimension_suits(by, event) || by->traits & ~traits);
    return by;
}
