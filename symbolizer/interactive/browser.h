// The frame of `browse` around its panes: the title, the health, the keys that all of them share,
// the search, the choice of a thread, and the help.
#ifndef INTERACTIVE_BROWSER_H
#define INTERACTIVE_BROWSER_H

#include "interactive/scene.h"

// Takes over the screen until the user quits. The scene is open.
void browse(struct scene *scene);

#endif
