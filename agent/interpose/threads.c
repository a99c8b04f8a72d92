#include "interpose/threads.h"

#include "interpose/rebind.h"
#include "interpose/restrictions.h"
#include "interpose/wrapper.h"
#include "lifecycle/bound_threads.h"
#include "lifecycle/process.h"
#include "lifecycle/threads.h"

#include <pthread.h>
#include <threads.h>

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    size_t size = 0;
    pthread_attr_init(&defaults);
    RECENT(pthread_attr_getstacksize)(attributes ? attributes : &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

// The routine is tail-called, so that no frame of ours stays under it.
static void *run_pthread(void *argument)
{
    struct thread *thread = argument;
    void *(*routine)(void *) = thread->start.posix;
    argument = thread->start_argument;
    lifecycle_begin_thread(thread);
    return routine(argument);
}

static int run_c11_thread(void *argument)
{
    struct thread *thread = argument;
    int (*routine)(void *) = thread->start.c11;
    argument = thread->start_argument;
    lifecycle_begin_thread(thread);
    return routine(argument);
}

static __typeof__(pthread_create) *next_create(void)
{
    return NEXT(pthread_create);
}

// If a followed thread cannot be created, perhaps the agent's memory was what was lacking.
EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    if (bound_threads_include_caller())
        return create_bound_pthread(next_create(), handle, attributes, routine, argument);
    int error = EAGAIN;
    lifecycle_before_new_thread();
    struct thread *thread = lifecycle_prepare_thread((uintptr_t)routine, stack_size_of(attributes),
                                                     ARCH_CALLER_REGISTERS());
    if (thread) {
        thread->start.posix = routine;
        thread->start_argument = argument;
        error = next_create()(handle, attributes, run_pthread, thread);
        if (error)
            thread_destroy(thread);
    }
    if (error == EAGAIN)
        error = next_create()(handle, attributes, routine, argument);
    lifecycle_after_new_thread();
    return error;
}

EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    if (bound_threads_include_caller())
        return create_bound_c11_thread(handle, routine, argument);
    int result = thrd_error;
    lifecycle_before_new_thread();
    struct thread *thread =
        lifecycle_prepare_thread((uintptr_t)routine, stack_size_of(NULL), ARCH_CALLER_REGISTERS());
    if (thread) {
        thread->start.c11 = routine;
        thread->start_argument = argument;
        result = NEXT(thrd_create)(handle, run_c11_thread, thread);
        if (result != thrd_success)
            thread_destroy(thread);
    }
    if (result != thrd_success)
        result = NEXT(thrd_create)(handle, routine, argument);
    lifecycle_after_new_thread();
    return result;
}

// Not if another library stands in between, which may yet look for libc's function by name.
void threads_redirect(void)
{
    struct definition next = next_definition("pthread_create");
    void *real = (void *)next_create();
    if (next.owner == next_definition("gnu_get_libc_version").owner)
        rebind_library(&next, &(struct rebinding){"pthread_create", (void *)pthread_create, &real});
}
