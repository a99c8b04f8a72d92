// The start of a process image, after exec or fork.
// Every function keeps errno, and does nothing where the agent is idle.
#ifndef LIFECYCLE_PROCESS_H
#define LIFECYCLE_PROCESS_H

#include <stdbool.h>

// Normal context. Starts the agent unless that has been done, and says whether it is active. Other
// libraries' constructors run before the agent's, and may need it first.
bool lifecycle_start(void);
// Signal-safe. Whether a clone() with these flags makes a child for lifecycle_after_fork().
bool lifecycle_before_clone(unsigned long flags);
// Signal-safe. In a child that has its own copy of the memory.
void lifecycle_after_fork(void);
// Signal-safe. Sets up a fork child now, if that is still to be done.
void lifecycle_catch_up_with_fork(void);
// Normal context. Bracket any call that may create a thread, for which the process must be ready.
void lifecycle_before_new_thread(void);
void lifecycle_after_new_thread(void);

#endif
