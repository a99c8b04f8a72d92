// What a thread waits for, by the name of the function in which it sleeps.
#ifndef RECORDING_WAITS_H
#define RECORDING_WAITS_H

#include "symbols/symbols.h"

enum {
    WAIT_DEPTH = 6 // the innermost frames that may tell; the outermost of a run of them counts
};

// From WAIT_TIME on, each is likelier than the one before to be where a thread waits for work.
enum wait_kind {
    WAIT_UNKNOWN,
    WAIT_CHILD,
    WAIT_OBSTACLE, // a lock, a disk, a full pipe or another thread's end
    WAIT_TIME,
    WAIT_INPUT,
    WAIT_EVENT, // on a condition, a semaphore or several descriptors
    WAIT_CLIENT,
};

enum wait_kind wait_kind_of(const struct symbol_function *function);

#endif
