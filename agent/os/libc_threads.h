// The threads that libc has started, as it describes them to debuggers. That is how an agent that
// comes late learns of them without disturbing any. Every read is checked, and nothing is locked,
// so a thread that starts or ends meanwhile may be missed. Signal-safe, but for the first function.
#ifndef OS_LIBC_THREADS_H
#define OS_LIBC_THREADS_H

#include "arch/arch.h"

#include <sys/types.h>

struct libc_thread {
    uintptr_t handle; // its pthread_t
    pid_t tid;
    uintptr_t routine;                // 0 for the first thread of the program
    uintptr_t stack_start, stack_end; // likewise
};

// `own_handle` is the calling thread's. False if this libc does not tell.
bool libc_threads_init(uintptr_t own_handle);
// False if the thread has ended.
bool libc_thread_read(uintptr_t handle, struct libc_thread *ret);
void libc_threads_visit(void (*visit)(const struct libc_thread *thread, void *argument),
                        void *argument);
// The thread whose thread pointer this is, if that is the calling one; else 0. Needs no pointer.
uintptr_t libc_thread_of_caller(uintptr_t thread_pointer);
// Where that thread has its instance of one of the agent's variables, given the caller's.
uintptr_t libc_thread_variable(uintptr_t handle, const void *own_instance);

#endif
