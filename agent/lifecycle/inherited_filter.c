#include "lifecycle/inherited_filter.h"

#include "config/settings.h"
#include "lifecycle/variables.h"
#include "os/loan.h"
#include "os/log.h"
#include "os/peek.h"
#include "os/signals.h"
#include "os/text.h"

#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define VARIABLE "SAMPLER_BARRED_CALLS"

enum {
    WORD_COUNT = sizeof(struct call_set) / sizeof(uint64_t)
};

struct bars {
    struct call_set calls;
    // The number of rows, by which another version's table is told apart, then the set.
    char entry[sizeof VARIABLE + 17 * (size_t)(WORD_COUNT + 1) + 1];
};

static struct bars known;
// Those of the calling thread's vfork child, which end with its loan.
static THREAD_LOCAL struct child_bars {
    struct bars bars;
    struct loan loan;
    struct robust_list_head loans;
} * of_child;

static void remember(struct bars *bars, const struct call_set *barred)
{
    uint64_t *words = bars->calls.words;
    for (size_t i = 0; i < WORD_COUNT; i++)
        __atomic_fetch_or(&words[i], barred->words[i], __ATOMIC_RELAXED);
    _Static_assert(WORD_COUNT == 3, "the format has every word");
    text_format(bars->entry, sizeof bars->entry, VARIABLE "=%lx:%lx:%lx:%lx", call_count, words[0],
                words[1], words[2]);
}

bool inherited_filter_binds_vfork_child(void)
{
    return of_child && of_child->loan.holder & FUTEX_TID_MASK;
}

// A byte of the holder's id bars the thread's calls, until the kernel clears it at the exec.
static bool begin_child_bars(void)
{
    pid_t tid = (pid_t)sys(gettid);
    if (!loans_are_possible(tid) || (!of_child && !(of_child = sys_map(sizeof *of_child))))
        return false;
    of_child->bars = known;
    loan_end(&of_child->loan, (unsigned)tid);
    loans_watch(&of_child->loans, NULL, &of_child->loan);
    const volatile char *selector = (const volatile char *)&of_child->loan.holder;
    while (!*selector)
        selector++;
    calls_bar_thread(selector);
    return true;
}

bool inherited_filter_add_in_vfork_child(const struct call_set *barred)
{
    if (call_set_is_empty(barred))
        return true;
    if (!inherited_filter_binds_vfork_child() && !begin_child_bars())
        return false;
    remember(&of_child->bars, barred);
    return true;
}

static char *own_entry(void)
{
    return inherited_filter_binds_vfork_child() ? of_child->bars.entry : known.entry;
}

const struct call *inherited_filter_obstacle(const struct call_set *barred)
{
    return call_set_find(barred, CALL_VITAL | CALL_TO_START | CALL_TO_OPEN | CALL_TO_FOLLOW |
                                     (arch_reads_thread_pointer ? 0 : CALL_FOR_POINTER));
}

bool inherited_filter_read(void)
{
    const char *text = variable_value(VARIABLE);
    struct call_set barred;
    if (!text || !*text)
        return true;
    bool is_understood = text_number(&text, 16) == call_count;
    for (size_t i = 0; i < WORD_COUNT; i++) {
        is_understood &= text_skip(&text, ":");
        barred.words[i] = text_number(&text, 16);
    }
    if (!is_understood)
        memset(&barred, 0xff, sizeof barred);
    remember(&known, &barred);
    calls_bar(&barred);
    if (inherited_filter_obstacle(&barred))
        calls_leave_process();
    return !agent_has_stepped_aside();
}

void inherited_filter_add(const struct call_set *barred)
{
    if (call_set_is_empty(barred))
        return;
    remember(&known, barred);
    if (environ)
        variable_put(VARIABLE, known.entry);
}

const struct call_set *inherited_filter_calls(void)
{
    return &known.calls;
}

static bool is_named(const char *text, const char *name)
{
    return text_skip(&text, name) && *text == '=';
}

// One that does not preload anything is left alone.
size_t inherited_filter_room(char *const *environment)
{
    const char *entry = own_entry();
    size_t count = 0;
    bool preloads = false, has_entry = false;
    for (; entry[0] && environment && environment[count]; count++) {
        preloads |= is_named(environment[count], "LD_PRELOAD");
        has_entry |= environment[count] == entry;
    }
    return preloads && !has_entry ? count + 2 : 0;
}

// First, since a host that sets its title takes the last string for the end of its room.
char **inherited_filter_extend(char *const *environment, char **room)
{
    char **next = room;
    *next++ = own_entry();
    for (; *environment; environment++)
        if (!is_named(*environment, VARIABLE))
            *next++ = *environment;
    *next = NULL;
    return room;
}

// In a child that sends no SIGCHLD and leaves no core. The first child in a new PID namespace would
// take that namespace with it, and until there is one the link leads nowhere.
static bool survives_perf(void)
{
    struct stat status;
    if (sys_stat("/proc/self/ns/pid", 0, &status) == 0 &&
        sys_stat("/proc/self/ns/pid_for_children", 0, &status) < 0)
        return false;
    uint64_t mask = signals_change_mask(SIG_SETMASK, ALL_SIGNALS);
    int ending = -1;
    long child = sys(clone, 0);
    if (child == 0) {
        sys(prctl, PR_SET_DUMPABLE, 0);
        sys(perf_event_open, 0);
        sys_unchecked(exit, 0);
    }
    if (child > 0)
        sys(wait4, child, &ending, __WCLONE, 0);
    signals_change_mask(SIG_SETMASK, mask);
    return ending == 0;
}

void inherited_filter_check_perf(bool is_wanted)
{
    if (sys(prctl, PR_GET_SECCOMP) == SECCOMP_MODE_DISABLED)
        return;
    if (!is_wanted || !calls_allow(CALL_FOR_PERF) || !survives_perf())
        calls_bar_perf();
}
