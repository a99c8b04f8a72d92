// Starts the agent when it is loaded.
#include "events/alloc.h"
#include "interpose/allocators.h"
#include "interpose/locks.h"
#include "interpose/threads.h"
#include "interpose/uring.h"
#include "interpose/wrapper.h"
#include "lifecycle/process.h"
#include "store/process.h"

__attribute__((constructor)) static void start(void)
{
    bool is_active = lifecycle_start();
    int saved_errno = errno;
    if (is_active) {
        threads_redirect();
        uring_redirect();
    }
    if (is_active && process_records(EVENT_ALLOC))
        allocators_redirect();
    if (is_active && process_records(EVENT_LOCK))
        locks_redirect();
    alloc_set_decided();
    errno = saved_errno;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__asan_default_options(void);

// gcc's AddressSanitizer refuses to run behind a preloaded library, lest that one hide malloc()
// from it. Ours passes every call on.
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
