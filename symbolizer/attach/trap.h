// A thread that loads and unloads libraries in a loop is hardly ever met outside the loader. So it
// is made to return from there by way of a short sleep, in which it can be stopped. If nobody
// comes, it just goes on.
#ifndef ATTACH_TRAP_H
#define ATTACH_TRAP_H

#include "attach/tracee.h"

// A zeroed one is not set.
struct trap {
    pid_t tid;
    uint64_t place, return_address;
};

// `place` is where the thread's return address lies.
void trap_set(struct trap *trap, struct tracee *tracee, uint64_t stub, uint64_t place);
// If the thread has been stopped in that sleep, has it return now.
void trap_spring(struct trap *trap, struct tracee *tracee, uint64_t stub);
// Takes it away, if the thread has not come to it.
void trap_clear(struct trap *trap, uint64_t stub);

#endif
