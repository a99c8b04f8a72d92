// The files beside a dump whose names are its own, a dot and more. Signal-safe, in shelter, where
// descriptors can be opened unseen.
#ifndef OUTPUT_SIBLINGS_H
#define OUTPUT_SIBLINGS_H

// `root` is an absolute path. The `suffix` of each sibling starts with its dot.
void siblings_visit(const char *root, void (*visit)(const char *suffix, void *argument),
                    void *argument);

#endif
