// What terminfo says of the terminal. Its header defines common words as macros, so only this file
// includes it.
#ifndef INTERACTIVE_TERMINFO_H
#define INTERACTIVE_TERMINFO_H

#include "base/buffer.h"

#include <stdbool.h>

// False unless the terminal of standard output can place its cursor. One that terminfo does not
// know, as is common over ssh, is taken for an xterm.
bool terminfo_load(void);
// Each appends nothing if the terminal lacks the capability.
void terminfo_append(struct buffer *out, const char *capability);
void terminfo_append_move(struct buffer *out, unsigned row);
// What a key sends; NULL if that is not known.
const char *terminfo_key(const char *capability);

#endif
