// Recognises CPython's global interpreter locks. Signal-safe. See struct interpreter.
#ifndef INTERPRETERS_PYTHON_GIL_H
#define INTERPRETERS_PYTHON_GIL_H

#include "interpreters/python/layouts.h"

bool python_is_gil(const struct interpreter *interpreter, uintptr_t condition, uintptr_t mutex);
uintptr_t python_gil_holder(const struct interpreter *interpreter, uintptr_t condition);

#endif
