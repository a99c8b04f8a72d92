// One recording of a process that was running already, from `sampler`'s call until it hangs up.
// Each is a process image of its own. Nothing here waits for `sampler`, and the end is the same
// whether that asked for it or was killed.
#ifndef LIFECYCLE_ATTACHMENT_H
#define LIFECYCLE_ATTACHMENT_H

#include "config/attach.h"

extern struct attach_point sampler_attach_point;

// Both are called with the loader's lock held. `restore` calls nothing in libc.
struct redirector {
    void (*redirect)(void);
    void (*restore)(void);
};

// From the constructor of an agent that was loaded for this.
void attachment_expect(void);
// Normal context, on the thread that `sampler` has borrowed, which must not sleep with a timeout.
// Returns what ATTACH_FUNCTION does.
long attachment_begin(const struct attach_request *request, const struct redirector *redirector);

#endif
