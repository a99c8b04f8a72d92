// A stop makes a long read or write return with what it has moved so far, which a program that
// handles no signals need not expect. So the stub moves the rest, and returns the sum.
#ifndef ATTACH_TRANSFER_H
#define ATTACH_TRANSFER_H

#include "attach/tracee.h"

// Does nothing unless the thread has just been stopped in such a call.
void transfer_resume(struct tracee *tracee, uint64_t stub);

#endif
