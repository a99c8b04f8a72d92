// Notices a coroutine whose stack lies inside its thread's, where the thread's bounds say nothing
// of the room that is left. The wrappers are signal-safe.
#ifndef INTERPOSE_CONTEXTS_H
#define INTERPOSE_CONTEXTS_H

// Normal context, at start-up.
void contexts_redirect(void);

#endif
