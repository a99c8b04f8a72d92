#include "recording/waits.h"

#include "base/memory.h"

#include <fnmatch.h>

// With the prefixes and versions that glibc's own names have.
#define LIBC(names) "?(__GI_)*(_)?(libc_|new_)@(" names ")?(64)?(@*)"

static const struct {
    const char *pattern;
    enum wait_kind kind;
} waits[] = {
    {LIBC("wait|wait[34]|waitpid|waitid|do_system|system"), WAIT_CHILD},
    {LIBC("epoll_?(p)wait?(2)|accept?(4)|io_uring_*@(enter|wait|get_cqe)*"), WAIT_CLIENT},
    {LIBC("pthread_@(mutex|rwlock)_*lock*|?(GI___)lll_lock_wait*|pthread_*join*|take_gil?(.*)"),
     WAIT_OBSTACLE},
    {LIBC("?(p)write?(v)|send?(to|msg|file)|connect|f?(data)sync|open?(at)|flock|fcntl"),
     WAIT_OBSTACLE},
    {"std::sys::*::@(Mutex|RwLock)::*", WAIT_OBSTACLE},
    {LIBC("?(clock_)nanosleep|usleep|sleep"), WAIT_TIME},
    {LIBC("read?(v)|recv?(from|msg|mmsg)|syscall|futex_*wait*"), WAIT_INPUT},
    {LIBC("?(p)poll|?(p)select|pthread_cond_*wait*|sem_*wait*|do_futex_wait*"), WAIT_EVENT},
    {LIBC("sigsuspend|sig?(timed)wait?(info)|pause|msgrcv|mq_?(timed)receive"), WAIT_EVENT},
    {"std::*@(Condvar::wait|::park|futex_wait)*", WAIT_EVENT},
};

enum wait_kind wait_kind_of(const struct symbol_function *function)
{
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (fnmatch(waits[i].pattern, function->short_name, FNM_EXTMATCH) == 0)
            return waits[i].kind;
    return WAIT_UNKNOWN;
}
