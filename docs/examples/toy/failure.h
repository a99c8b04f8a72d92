// Ends the process with a report of where it was.
#ifndef FAILURE_H
#define FAILURE_H

#include <stdlib.h>

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Zeroed memory, or a failure.
void *allocate(size_t size);
// From now on a crash is reported too.
void report_crashes(void);

#endif
