// One of the views of `browse`. A new one is a file that fills this in, and a row in browser.c.
#ifndef INTERACTIVE_PANE_H
#define INTERACTIVE_PANE_H

#include "interactive/controls.h"
#include "interactive/scene.h"
#include "interactive/screen.h"

// Asks a pane for the first match of the search from its cursor on, or after that.
enum {
    PANE_FIND = SCREEN_KEY_OTHER + 1,
    PANE_FIND_NEXT,
};

enum pane_reply {
    PANE_IGNORED,
    PANE_DONE,
    PANE_WANTS_CALLS, // the pane of callers and callees
};

struct pane {
    const char *title;
    const char *keys; // its own, for the last line
    size_t state_size;
    // The state starts zeroed, each time that the pane or the profile is changed to.
    void (*open)(void *state, struct scene *scene);
    void (*close)(void *state);
    // Takes at most `rows`.
    void (*draw)(void *state, struct scene *scene, struct canvas *canvas, size_t rows);
    enum pane_reply (*press)(void *state, struct scene *scene, int key);
};

extern const struct pane list_pane, calls_pane, tree_pane, source_pane, assembly_pane, flame_pane;

#endif
