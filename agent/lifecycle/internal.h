// What the parts of the lifecycle share.
#ifndef LIFECYCLE_INTERNAL_H
#define LIFECYCLE_INTERNAL_H

#include "store/thread.h"

// variables.c.
// Signal-safe. NULL if it is not set.
const char *variable_value(const char *name);
// Normal context, at start-up. `entry` is "NAME=value", and must last.
void variable_put(const char *name, char *entry);

// environment.c. Normal context, at start-up.
// Fills process.config, and process.run as far as it can be known. False if the agent should idle.
bool environment_read(bool *is_first_process);
// Tells descendants which run to join. With a run id of 0, they idle.
void environment_publish_run(void);

// namespaces.c. Signal-safe, in shelter.
// Makes clock_now() leave out the offset of the time namespace. False if /proc does not tell it.
bool namespaces_read_clock_offset(void);
// The same, but cheaply, for a process whose run has begun.
void namespaces_align_clock(void);
// The calling process's pid namespace; 0 if /proc does not tell.
uint64_t namespaces_of_pid(void);

// platform.c. Normal context, at start-up.
// Checks glibc and the kernel, and readies the unwinder. Warns and returns false if it cannot work.
bool platform_init(void);
// argv, as the kernel left it on the main stack.
char **platform_arguments(void);
// Fills the parts of process.record that an exec sets.
void platform_describe_program(void);
// The calling thread's, if it is the main one.
struct stack_bounds platform_main_stack(void);

// process.c. Signal-safe. Sets up a fork child now, if that is still to be done.
void process_catch_up_with_fork(void);

// threads.c.
// Normal context, at start-up. False if there is no key left to learn of threads' ends with.
bool threads_init(void);
// Signal-safe, in shelter. Follows the calling thread, which has been set up, from now on. Its CPU
// time so far has been accounted for up to `accounted_ns`.
void threads_enlist(struct thread *thread, uint64_t accounted_ns);
// Normal context. Sets up the calling thread and enlists it.
void threads_begin(struct thread *thread, uint64_t accounted_ns);

#endif
