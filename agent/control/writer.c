#include "control/writer.h"

#include "arch/bare_thread.h"
#include "os/clock.h"
#include "os/descriptors.h"
#include "os/shelter.h"
#include "os/syscall.h"
#include "output/budget.h"
#include "output/dump_file.h"
#include "store/ledger.h"
#include "store/process.h"

#include <linux/futex.h>
#include <sched.h>

// How long the end of a process waits for one errand, and in all.
#define PATIENCE_NS (2 * SECOND)
#define LONGEST_WAIT_NS (3 * SECOND)
// A hold that is only for the length of a system call is over by then.
#define BRIEF_HOLD_NS (100 * MILLISECOND)

enum {
    STACK_SIZE = 64 * 1024,
    ERRAND_FLAGS =
        CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_FILES | CLONE_SYSVSEM | CLONE_UNTRACED,
};

static void (*errand_work)(void);
static char *errand_memory;
static THREAD_LOCAL bool is_helper_itself;

static struct {
    void (*wake_helper)(void);
    bool is_wanted, is_out;
    bool is_from_helper, is_impossible;
    uint64_t went_out;
    atomic_int running_tid; // the kernel wakes only one who waits for this
    atomic_uint returns;
    pid_t last_tid;
    pid_t holder;
    uint64_t held_since;
} state;

static size_t errand_memory_size(void)
{
    return page_size + STACK_SIZE + arch_bare_thread_locals_size();
}

void writer_start(void (*work)(void))
{
    // A fork child's copy may be that of an errand at work.
    if (errand_memory)
        sys(munmap, errand_memory, errand_memory_size());
    errand_memory = NULL;
    errand_work = work;
    memset(&state, 0, sizeof state);
}

static void come_back(void)
{
    store_lock();
    state.is_out = false;
    if (state.is_wanted && state.wake_helper)
        state.wake_helper();
    state.returns++;
    store_unlock();
    sys(futex, &state.returns, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void work_as_errand(void *unused)
{
    (void)unused;
    int kept = dump_file_descriptor();
    budget_exempt_thread();
    descriptors_set_private(state.is_from_helper);
    if (state.is_from_helper || descriptors_leave_host(&kept, 1))
        errand_work();
    else
        state.is_impossible = true;
    ledger.overhead_cpu_ns += process_is_paused() ? 0 : clock_read(CLOCK_THREAD_CPUTIME_ID);
    come_back();
}

// All signals are blocked, as they were in the thread that started this one.
static void run_errand(void)
{
    shelter_run_blocked(work_as_errand, NULL);
}

static char *memory_for_errand(size_t size)
{
    if (!errand_memory && (errand_memory = sys_map(size)))
        sys(mprotect, errand_memory, page_size, PROT_NONE);
    return errand_memory;
}

// Returns whether an errand is out.
static bool send_errand(void)
{
    size_t size = errand_memory_size();
    // The last one has only its exit left to do.
    for (int tid; (tid = atomic_load(&state.running_tid));)
        sys(futex, &state.running_tid, FUTEX_WAIT, tid);
    char *memory = calls_allow(CALL_FOR_ERRAND) ? memory_for_errand(size) : NULL;
    state.is_from_helper = descriptors_are_private();
    long tid =
        memory ? arch_bare_thread_start(ERRAND_FLAGS, run_errand, memory, size, &state.running_tid)
               : -ENOMEM;
    state.went_out = clock_now();
    state.is_wanted = false;
    state.is_out = tid > 0;
    state.last_tid = tid > 0 ? (pid_t)tid : state.last_tid;
    return state.is_out;
}

bool writer_hand_over(bool insists)
{
    if (process.config.writer != WRITER_THREAD)
        return false;
    bool was_wanted = state.is_wanted;
    state.is_wanted = true;
    if (state.is_out)
        return true;
    if (state.holder)
        return clock_now() < state.held_since + BRIEF_HOLD_NS &&
               !(insists && state.holder == sys(gettid));
    if (!state.wake_helper)
        return !state.is_impossible && send_errand();
    if (!was_wanted)
        state.wake_helper();
    return true;
}

void writer_serve(void)
{
    store_lock();
    bool goes_itself =
        state.is_wanted && !state.is_out && !state.holder && (is_helper_itself || !send_errand());
    state.is_out |= goes_itself;
    state.is_wanted &= !goes_itself;
    state.went_out = goes_itself ? clock_now() : state.went_out;
    store_unlock();
    // If no thread is to be had, that is better borne here than by the host.
    if (goes_itself) {
        budget_exempt_thread();
        errand_work();
        come_back();
    }
}

bool writer_wait(uint64_t began)
{
    uint64_t now = clock_now();
    if (now > began + LONGEST_WAIT_NS || (state.is_out && now > state.went_out + PATIENCE_NS))
        return false;
    unsigned seen = state.returns;
    struct timespec moment = timespec_of(state.is_out ? 10 * MILLISECOND : 50 * MICROSECOND);
    store_unlock();
    if (is_helper_itself)
        writer_serve();
    else
        sys(futex, &state.returns, FUTEX_WAIT_PRIVATE, seen, &moment);
    store_lock();
    return true;
}

bool writer_wait_until_alone(uint64_t began)
{
    while (state.is_out || (state.last_tid && sys(tgkill, process.pid, state.last_tid, 0) == 0))
        if (!writer_wait(began))
            return false;
    state.last_tid = 0;
    return true;
}

void writer_set_held(bool held)
{
    state.holder = held ? (pid_t)sys(gettid) : 0;
    state.held_since = clock_now();
    if (!held && state.is_wanted && state.wake_helper)
        state.wake_helper();
}

void writer_retire(void)
{
    if (process.config.writer != WRITER_THREAD || state.is_out)
        return;
    dump_file_unwrap();
    process.config.writer = WRITER_INLINE;
}

void writer_do_without_errands(void)
{
    is_helper_itself = true;
}

void writer_set_helper(void (*wake)(void))
{
    state.wake_helper = wake;
}
