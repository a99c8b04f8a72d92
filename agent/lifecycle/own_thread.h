// When the agent's helper thread runs. Normal context.
// Every function keeps errno, and does nothing where the agent is idle.
#ifndef LIFECYCLE_OWN_THREAD_H
#define LIFECYCLE_OWN_THREAD_H

#include <stdbool.h>

// Starts it if it is needed and gone: after fork, or after it had to step aside.
void lifecycle_resume_own_thread(void);
// False if it was not running.
bool lifecycle_pause_own_thread(void);

#endif
