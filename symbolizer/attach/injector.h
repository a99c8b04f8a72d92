// Gets the agent started in a running process. That is done by a child of `sampler` that no signal
// for `sampler` reaches, so that no thread is left stopped or with a wait cut short.
#ifndef ATTACH_INJECTOR_H
#define ATTACH_INJECTOR_H

#include "attach/injection.h"

struct injector {
    pid_t pid;
    int fd; // readable once it has finished
};

// False and errno on failure.
bool injector_start(struct injector *ret, const struct injection_order *order);
// Waits for it.
struct injection injector_finish(struct injector *injector);
// Has it give up at its next chance, unless it has started the agent by then.
void injector_hurry(const struct injector *injector);

#endif
