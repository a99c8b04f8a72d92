// One line on stderr that says how far long work has come. It shows only on a terminal, and only
// once the work has lasted half a second. For the main thread.
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

// Costs a clock reading. `total` is 0 if unknown.
void progress_update(const char *activity, uint64_t done, uint64_t total);
// Erases the line; call it before printing anything else.
void progress_clear(void);
// For commands that draw the terminal themselves.
void progress_disable(void);
// Puts the text on the last line of such a command, until it draws over it. False if there is none.
bool progress_show_on_screen(const char *text);

#endif
