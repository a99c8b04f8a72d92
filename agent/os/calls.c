#include "os/calls.h"

#include "os/syscall.h"

enum {
    WORD_COUNT = sizeof(struct call_set) / sizeof(uint64_t)
};

atomic_bool calls_are_checked;

static _Atomic uint64_t barred[WORD_COUNT];
static atomic_uint barred_uses;
static atomic_bool has_left_process, has_barred_thread;
static THREAD_LOCAL const volatile char *thread_selector;

void calls_bar(const struct call_set *set)
{
    for (size_t row = 0; row < call_count; row++) {
        if (!call_set_holds(set, row))
            continue;
        barred[row / 64] |= 1ULL << row % 64;
        barred_uses |= calls[row].uses;
        calls_are_checked = true;
    }
}

void calls_bar_perf(void)
{
    struct call_set set = {0};
    for (size_t row = 0; row < call_count; row++)
        if (calls[row].number == SYS_perf_event_open)
            call_set_add(&set, row);
    calls_bar(&set);
}

void calls_bar_thread(const volatile char *selector)
{
    thread_selector = selector;
    if (selector)
        calls_are_checked = has_barred_thread = true;
}

const volatile char *calls_thread_selector(void)
{
    return thread_selector;
}

void calls_leave_process(void)
{
    has_left_process = true;
    calls_are_checked = true;
}

static bool is_thread_barred(void)
{
    return has_barred_thread && arch_has_libc_thread_pointer() && thread_selector &&
           *thread_selector;
}

bool calls_have_left_process(void)
{
    return has_left_process;
}

bool calls_check_aside(void)
{
    return has_left_process || is_thread_barred();
}

bool calls_allow(unsigned uses)
{
    return !(barred_uses & uses);
}

static bool is_barred(long number, const long arguments[CALL_ARGUMENTS])
{
    for (size_t row = 0; row < call_count; row++) {
        const struct call *call = &calls[row];
        if (call->number == number && (call->known_argument == ANY_ARGUMENTS ||
                                       arguments[call->known_argument] == call->value))
            return barred[row / 64] >> row % 64 & 1;
    }
    return true;
}

__attribute__((noinline)) long calls_make_checked(long number, long a, long b, long c, long d,
                                                  long e, long f)
{
    if (is_thread_barred() || is_barred(number, (const long[]){a, b, c, d, e, f}))
        return -EPERM;
    return arch_syscall(number, a, b, c, d, e, f);
}
