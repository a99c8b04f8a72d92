// Takes over the terminal for a full-screen view, and gives it back as it was: on screen_close(),
// at exit, on a signal that ends the process, and for as long as Ctrl-Z has it stopped.
// There is one terminal, so there is no handle.
#ifndef VIEWS_SCREEN_H
#define VIEWS_SCREEN_H

#include <stddef.h>

// What screen_wait() returns, besides the bytes of ordinary keys.
enum screen_event {
    SCREEN_TIMEOUT = 256,
    SCREEN_REDRAW, // the size changed, or the process was continued
    SCREEN_CLOSED, // the terminal is gone
    SCREEN_KEY_UP,
    SCREEN_KEY_DOWN,
    SCREEN_KEY_LEFT,
    SCREEN_KEY_RIGHT,
    SCREEN_KEY_OTHER,
};

// Standard output must be a terminal. Keys are read only if standard input is one too.
void screen_open(void);
void screen_close(void);
// Replaces the picture by the first `rows` lines of `text`.
void screen_draw(const char *text, unsigned rows);
int screen_wait(unsigned milliseconds);

// Decodes the first key in `bytes`, which must not be empty, and returns how many it took.
size_t screen_decode_key(const char *bytes, size_t size, int *ret);

#endif
