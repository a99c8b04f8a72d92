// Takes over the terminal for a full-screen view, and gives it back as it was: on screen_close(),
// at exit, on a signal that ends the process, and for as long as Ctrl-Z has it stopped.
// There is one terminal, so there is no handle.
#ifndef INTERACTIVE_SCREEN_H
#define INTERACTIVE_SCREEN_H

#include "views/canvas.h"

// What screen_wait() returns, besides the bytes of ordinary keys.
enum screen_event {
    SCREEN_TIMEOUT = 256,
    SCREEN_REDRAW, // the size changed, or the process was continued
    SCREEN_CLOSED, // the terminal is gone
    SCREEN_KEY_UP,
    SCREEN_KEY_DOWN,
    SCREEN_KEY_LEFT,
    SCREEN_KEY_RIGHT,
    SCREEN_KEY_PAGE_UP,
    SCREEN_KEY_PAGE_DOWN,
    SCREEN_KEY_HOME,
    SCREEN_KEY_END,
    SCREEN_KEY_OTHER,
};

enum {
    KEY_END_OF_FILE = 4,
    KEY_ESCAPE = 27,
    KEY_DELETE = 127,
};

// Whether standard output is a terminal that can show a full screen.
bool screen_is_possible(void);
// Only if it is. Keys are read only if standard input is a terminal too.
void screen_open(void);
void screen_close(void);
// Replaces the picture by what `draw` puts on a canvas of the terminal's size.
void screen_show(void (*draw)(void *context, struct canvas *canvas), void *context);
// Replaces only its last line, as before something that takes a while.
void screen_show_notice(const char *text);
// Draws the line of keys at the bottom of a canvas.
void screen_draw_keys(struct canvas *canvas, const char *format, ...) PRINTF_LIKE(2);
int screen_wait(unsigned milliseconds);

// Decodes the first key in `bytes`, which must not be empty, and returns how many it took.
size_t screen_decode_key(const char *bytes, size_t size, int *ret);

#endif
