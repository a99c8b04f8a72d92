// prctl() and seccomp(): the modes that forbid something which the agent does.
#ifndef INTERPOSE_RESTRICTIONS_H
#define INTERPOSE_RESTRICTIONS_H

#include <pthread.h>
#include <threads.h>

// For a host that makes them through syscall(), and they return as that does. Normal context.
long raw_prctl(const long *arguments);
long raw_seccomp(const long *arguments);

// Create a thread that inherits a filter for which the agent has left its creator.
int create_bound_pthread(__typeof__(pthread_create) *create, pthread_t *handle,
                         const pthread_attr_t *attributes, void *(*routine)(void *),
                         void *argument);
int create_bound_c11_thread(thrd_t *handle, thrd_start_t routine, void *argument);

#endif
