// Decodes the line tables of CPython's code objects. Signal-safe.
#ifndef INTERPRETERS_PYTHON_LINES_H
#define INTERPRETERS_PYTHON_LINES_H

#include "interpreters/python/objects.h"

// Moves *line from the code's first line to that of the instruction `offset` bytes into it. An
// instruction without a line gets the one before it. False if the table does not cover it.
bool python_find_line(const struct python *python, struct memory *memory, uintptr_t table,
                      size_t offset, int32_t *line);

#endif
