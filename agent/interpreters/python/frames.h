// Follows a thread's chain of CPython frames. Signal-safe.
#ifndef INTERPRETERS_PYTHON_FRAMES_H
#define INTERPRETERS_PYTHON_FRAMES_H

#include "interpreters/python/layouts.h"

// See struct interpreter.
bool python_read_stack(const struct interpreter *interpreter, struct interpreted_stack *stack,
                       bool may_search);

#endif
