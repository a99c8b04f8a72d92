// A recording that runs in a child, for a view that follows it. Its dump is a temporary one, which
// the child removes however its parent ends.
#ifndef ATTACH_BACKGROUND_H
#define ATTACH_BACKGROUND_H

#include "attach/session.h"

struct background {
    char *path;
    struct session *session; // for its holdings
    pid_t child;
};

// Returns once the dump is there. `order` needs no output. To be ended even after a failure.
bool background_start(struct background *ret, struct session_order order, struct error *err);
void background_end(struct background *background);

#endif
