// Which of the host's functions an agent that came late has put wrappers in the place of, so that
// it can find the real ones and put them back. Signal-safe. Add only under the loader's lock.
//
// Ordering: an entry is written before the count releases it.
#ifndef OS_REDIRECTIONS_H
#define OS_REDIRECTIONS_H

#include <stdbool.h>
#include <stddef.h>

struct redirection {
    const char *name;
    void *wrapper;
    void *_Atomic real;
};

// From now on the list is kept, and the agent takes its place among the libraries to mean nothing.
void redirections_begin(void);
bool redirections_are_kept(void);
// False if there is no room, and then the wrapper must not be used.
bool redirections_add(const char *name, void *wrapper, void *real);
// NULL past the last.
const struct redirection *redirection_at(size_t index);
// The function that this wrapper stands for. Any other address is returned as it is.
void *redirections_real(void *address);

#endif
