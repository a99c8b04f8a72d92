#include "lifecycle/bound_threads.h"

#include "os/calls.h"

// A selector that never allows a call.
static const char by_filter = 1;
static atomic_bool exist;

void bound_threads_expect(void)
{
    exist = true;
}

void bound_threads_add_caller(void)
{
    calls_bar_thread(&by_filter);
}

bool bound_threads_include_caller(void)
{
    return exist && calls_thread_selector() == &by_filter;
}

bool bound_threads_exist(void)
{
    return exist;
}

void bound_threads_after_fork(void)
{
    if (!bound_threads_include_caller())
        calls_bar_thread(NULL);
}
