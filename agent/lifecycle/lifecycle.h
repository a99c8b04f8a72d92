// Owns the start and end of processes and threads, fork and exec. Wrappers only call in here.
// Every function keeps errno, and does nothing where the agent is idle.
#ifndef LIFECYCLE_LIFECYCLE_H
#define LIFECYCLE_LIFECYCLE_H

#include "format/records.h"
#include "store/thread.h"

// Normal context. Starts the agent unless that has been done, and says whether it is active. Other
// libraries' constructors run before the agent's, and may need it first.
bool lifecycle_start(void);
// Signal-safe. In a child that has its own copy of the memory.
void lifecycle_after_fork(void);
// Normal context. Starts the agent's own thread if it is needed and gone: after fork, or after it
// had to step aside.
void lifecycle_resume_own_thread(void);
// False if it was not running.
bool lifecycle_pause_own_thread(void);
// Signal-safe. Whether a clone() with these flags makes a child for lifecycle_after_fork().
bool lifecycle_before_clone(unsigned long flags);
// Signal-safe, and safe in a vfork child.
void lifecycle_end(enum end_kind kind, int exit_status);
// The same before a call that may fail, after which the process goes on.
void lifecycle_announce_end(enum end_kind kind, int exit_status);
// Signal-safe. Call before the process gives up the right to open its dump.
void lifecycle_before_confinement(void);
// Signal-safe. The process's clock may have jumped.
void lifecycle_after_setns(void);
// Signal-safe. Call before a struct rlimit, which may be NULL or wild, is set for `pid`.
void lifecycle_before_limit(pid_t pid, int resource, const void *limit);

// Normal context. Bracket any call that may create a thread.
void lifecycle_before_new_thread(void);
void lifecycle_after_new_thread(void);
// In the creating thread. NULL if the new thread cannot be followed. If it is then not created
// after all, thread_destroy() the result.
struct thread *lifecycle_prepare_thread(uintptr_t routine, size_t stack_size,
                                        struct registers caller);
// First thing in the new thread.
void lifecycle_begin_thread(struct thread *thread);
// For a thread that libc started and now lends to the host's `routine`.
void lifecycle_adopt_thread(uintptr_t routine);
// For a thread that ends behind libc's back; all others are noticed without a call.
void lifecycle_exit_thread(int exit_status);

#endif
