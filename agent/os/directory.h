// Lists a directory. Signal-safe. Opens a descriptor for a moment, so call it only where the host
// cannot see that: see descriptors.h.
#ifndef OS_DIRECTORY_H
#define OS_DIRECTORY_H

void directory_visit(const char *path, void (*visit)(const char *name, void *argument),
                     void *argument);

#endif
