#include "output/budget.h"

#include "os/clock.h"
#include "os/syscall.h"
#include "store/process.h"

// What may be spent at once, after a long enough time without waiting.
#define BURST_NS (100 * MILLISECOND)
// One slow access may be a hiccup, which should not stop the recording for minutes.
#define LONGEST_FIRST_REST_NS (10 * SECOND)
// Hardly any disk answers as fast, and looking costs a system call.
#define NEGLIGIBLE_NS (50 * MICROSECOND)

static struct account {
    const uint64_t share; // the host waits for one part in so many
    uint64_t rests_until;
    bool last_was_slow;
} accounts[ACCESS_COUNT] = {[ACCESS_WRITE] = {.share = 32}, [ACCESS_POLL] = {.share = 64}};

static struct {
    struct account *account;
    uint64_t began;
    long sleeps_before;
    bool has_slept;
} current;

static uint64_t waited_ns, longest_ns, postponed_flushes;
static THREAD_LOCAL bool is_exempt;

bool budget_allows(enum access access, uint64_t now)
{
    return now >= accounts[access].rests_until;
}

void budget_postpone_flush(void)
{
    postponed_flushes++;
}

void budget_exempt_thread(void)
{
    is_exempt = true;
}

void budget_watch_thread(void)
{
    current.sleeps_before = sys_switches().sleeps;
}

void budget_leave_thread(void)
{
    current.has_slept |=
        current.sleeps_before < 0 || sys_switches().sleeps != current.sleeps_before;
}

void budget_begin(enum access access)
{
    current.account = &accounts[access];
    current.has_slept = false;
    current.began = clock_now();
    budget_watch_thread();
}

static uint64_t wait_so_far(void)
{
    uint64_t elapsed = excess_u64(clock_now(), current.began);
    if (elapsed > NEGLIGIBLE_NS)
        budget_leave_thread();
    return current.has_slept ? elapsed : 0;
}

bool budget_is_overdrawn(void)
{
    return !is_exempt && wait_so_far() > BURST_NS;
}

void budget_end(void)
{
    struct account *account = current.account;
    uint64_t wait = wait_so_far();
    longest_ns = max_u64(longest_ns, wait);
    if (is_exempt)
        return;
    waited_ns += wait;
    uint64_t earliest = excess_u64(current.began, BURST_NS * account->share);
    account->rests_until = max_u64(account->rests_until, earliest) + wait * account->share;
    if (!account->last_was_slow)
        account->rests_until =
            min_u64(account->rests_until, current.began + wait + LONGEST_FIRST_REST_NS);
    account->last_was_slow = wait > BURST_NS;
}

void budget_take_status(struct status_record *status)
{
    status->writer_thread = process.config.writer == WRITER_THREAD;
    status->disk_wait_ns = waited_ns;
    status->longest_access_ns = longest_ns;
    status->postponed_flushes = postponed_flushes;
    waited_ns = longest_ns = postponed_flushes = 0;
}

void budget_return_status(const struct status_record *status)
{
    waited_ns += status->disk_wait_ns;
    longest_ns = max_u64(longest_ns, status->longest_access_ns);
    postponed_flushes += status->postponed_flushes;
}

void budget_after_fork(void)
{
    waited_ns = longest_ns = postponed_flushes = 0;
}
