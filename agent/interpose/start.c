// Starts the agent when it is loaded, and follows the libraries that are loaded later.
#include "events/alloc.h"
#include "interpose/allocators.h"
#include "interpose/contexts.h"
#include "interpose/jvm.h"
#include "interpose/locks.h"
#include "interpose/memory_maps.h"
#include "interpose/node.h"
#include "interpose/other_allocators.h"
#include "interpose/python_fork.h"
#include "interpose/python_heap.h"
#include "interpose/threads.h"
#include "interpose/uring.h"
#include "interpose/wrapper.h"
#include "interpreters/interpreters.h"
#include "lifecycle/environment.h"
#include "lifecycle/process.h"
#include "store/process.h"

static atomic_bool has_begun, follows_loads;

// A callback of dl_iterate_phdr(), whose lock keeps the list of libraries still.
static int redirect_news(struct dl_phdr_info *first, size_t size, void *unused)
{
    static unsigned long long loads_seen;
    (void)size, (void)unused;
    unsigned long long news = first->dlpi_adds - loads_seen;
    if (!news)
        return 1;
    loads_seen = first->dlpi_adds;
    uring_redirect();
    const struct link_map *library = _r_debug.r_map;
    while (library->l_next)
        library = library->l_next;
    while (--news && library->l_prev)
        library = library->l_prev;
    if (process_records(EVENT_ALLOC))
        other_allocators_redirect(library);
    jvm_redirect(library);
    if (!interpreters_discover(library))
        return 1;
    python_fork_redirect();
    if (process_records(EVENT_ALLOC))
        python_heap_hook();
    return 1;
}

__attribute__((constructor)) static void start(void)
{
    if (atomic_exchange(&has_begun, true))
        return;
    bool is_active = lifecycle_start();
    int saved_errno = errno;
    if (is_active) {
        threads_redirect();
        node_redirect();
        dl_iterate_phdr(redirect_news, NULL);
        follows_loads = true;
    }
    if (is_active && process_records(EVENT_ALLOC)) {
        allocators_redirect();
        memory_maps_redirect();
    }
    if (is_active && process_records(EVENT_LOCK))
        locks_redirect();
    if (is_active && (process_records(EVENT_ALLOC) || process_records(EVENT_LOCK)))
        contexts_redirect();
    alloc_set_decided();
    errno = saved_errno;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __gmon_start__(void);

// The start files make every library call this gprof hook before its constructors, if it exists. So
// the agent hears of a dlopen() without wrapping it, and can start before the constructors of the
// program's libraries have allocated anything. A program built for gprof calls its own.
EXPORT void __gmon_start__(void)
{
    if (follows_loads && process_is_active())
        dl_iterate_phdr(redirect_news, NULL);
    else if (!has_begun && environment_asks_for(EVENT_ALLOC) && allocators_start_themselves())
        start();
}

const char *__asan_default_options(void);

// gcc's AddressSanitizer refuses to run behind a preloaded library, lest that one hide malloc()
// from it. Ours passes every call on.
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
