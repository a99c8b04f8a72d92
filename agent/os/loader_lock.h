// Takes the lock of dlopen() and dlclose() on a thread that libc does not know, and that therefore
// cannot ask libc for it. Never call it from the handler: the host can hold this lock.
#ifndef OS_LOADER_LOCK_H
#define OS_LOADER_LOCK_H

#include <pthread.h>
#include <stdbool.h>

// Waits a few milliseconds at most.
bool loader_lock_try(pthread_mutex_t *lock);
void loader_lock_release(pthread_mutex_t *lock);

// For a fork child, in which glibc resets this lock but not the next, that of dl_iterate_phdr().
void loader_lock_free_list(pthread_mutex_t *lock, pid_t lost_thread);

static inline pid_t loader_lock_owner(const pthread_mutex_t *lock)
{
    return __atomic_load_n(&lock->__data.__owner, __ATOMIC_RELAXED);
}

#endif
