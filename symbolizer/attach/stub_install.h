// Puts the stub into unused bytes of a process's code. It stays there, since a thread that was left
// alone may still be in it.
#ifndef ATTACH_STUB_INSTALL_H
#define ATTACH_STUB_INSTALL_H

#include "attach/tracee.h"

// False and errno on failure.
bool stub_install(struct tracee *tracee, uint64_t address);

#endif
