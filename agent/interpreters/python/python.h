// CPython. For normal context: at start-up, or under the loader's lock.
#ifndef INTERPRETERS_PYTHON_PYTHON_H
#define INTERPRETERS_PYTHON_PYTHON_H

#include "interpreters/interpreter.h"

bool python_is_in(const struct link_map *library);
struct interpreter *python_open(const struct link_map *library);

#endif
