// Starts the agent when it is loaded, and follows the libraries that are loaded later.
#include "events/alloc.h"
#include "interpose/allocators.h"
#include "interpose/attach.h"
#include "interpose/node.h"
#include "interpose/redirect.h"
#include "interpose/threads.h"
#include "interpose/wrapper.h"
#include "lifecycle/environment.h"
#include "lifecycle/process.h"
#include "store/process.h"

static atomic_bool has_begun, follows_loads;

__attribute__((constructor)) static void start(void)
{
    if (atomic_exchange(&has_begun, true) || attach_is_expected())
        return;
    bool is_active = lifecycle_start();
    int saved_errno = errno;
    if (is_active) {
        threads_redirect();
        node_redirect();
        redirect_all();
        follows_loads = true;
    }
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
    if ((follows_loads || process.is_attached) && process_is_active())
        redirect_new_libraries();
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
