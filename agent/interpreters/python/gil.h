// Recognises CPython's global interpreter locks. Signal-safe. See struct interpreter.
#ifndef INTERPRETERS_PYTHON_GIL_H
#define INTERPRETERS_PYTHON_GIL_H

#include "interpreters/python/layouts.h"

uintptr_t python_gil_of(const struct interpreter *interpreter, uintptr_t mutex);
uintptr_t python_gil_holder(const struct interpreter *interpreter, uintptr_t condition);

#endif
