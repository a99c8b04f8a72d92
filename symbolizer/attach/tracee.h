// One thread of another process under ptrace. Its other threads run on. The caller has SIGCHLD
// blocked. Whatever stops the thread unasked is passed on, and ends the hold on it.
#ifndef ATTACH_TRACEE_H
#define ATTACH_TRACEE_H

#include "attach/cpu.h"

#include <linux/filter.h>
#include <sys/types.h>

struct tracee {
    pid_t tid;
    bool is_held;
    bool is_stuck; // it was asked to stop and has not, so only the tracer's end can let it go
    struct cpu_registers registers; // at its last stop
};

// Stops the thread, so that a wait of its will go on afterwards. Returns 0 or an errno: EAGAIN if
// something else came first.
int tracee_stop(struct tracee *ret, pid_t tid);
void tracee_release(struct tracee *tracee);

// The rest is for one that is held. Each is false if the hold has ended.
bool tracee_set_registers(struct tracee *tracee, const struct cpu_registers *registers);
bool tracee_get_mask(struct tracee *tracee, uint64_t *ret);
bool tracee_set_mask(struct tracee *tracee, uint64_t mask);
// Lets it make its next system call, and stops it after that.
bool tracee_pass_call(struct tracee *tracee);
// The same, but it stops before the kernel has looked for signals.
bool tracee_run_to_end_of_call(struct tracee *tracee);
// Has a sleep that the stop has cut short start over, and not go on by restart_syscall. The thread
// can only be released after this.
void tracee_begin_call_anew(struct tracee *tracee);
bool tracee_resume(struct tracee *tracee);
// For one that was resumed: whether it still runs, and stopping it again.
bool tracee_is_undisturbed(struct tracee *tracee);
bool tracee_interrupt(struct tracee *tracee);

// Writes to code too.
bool tracee_patch(struct tracee *tracee, uint64_t address, const uint8_t *bytes, size_t size);
// Where the kernel looks for the thread's restartable sequence, or 0.
uint64_t tracee_sequence_area(struct tracee *tracee);
// Whether its system calls are turned into signals.
bool tracee_dispatches_calls(struct tracee *tracee);
// One of its seccomp filters. Returns its length or a negative errno.
long tracee_get_filter(struct tracee *tracee, unsigned index, struct sock_filter ret[BPF_MAXINSNS]);

#endif
