// One line on stderr that says how far long work has come. It shows only on a terminal, and only
// once the work has lasted half a second. For the main thread.
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

// Costs a clock reading. `total` is 0 if unknown.
void progress_update(const char *activity, uint64_t done, uint64_t total);
// Erases the line; call it before printing anything else.
void progress_clear(void);
// Prints a message that stays, on a terminal or not, and erases the line first.
void progress_announce(const char *format, ...) PRINTF_LIKE(1);
// For commands that draw the terminal themselves. Announcements then show on its last line, until
// the command draws over them.
void progress_disable(void);

#endif
