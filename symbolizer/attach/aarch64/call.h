// Works out which system call a stopped thread is leaving. By then the kernel has forgotten the
// call, and has put back the first argument and the pc if it means to make it again.
#ifndef ATTACH_AARCH64_CALL_H
#define ATTACH_AARCH64_CALL_H

#include "attach/cpu.h"

// Fills in registers->call from registers->set.
void call_find(pid_t tid, struct cpu_registers *registers);

#endif
