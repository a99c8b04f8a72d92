#include "signals/quiet.h"

#include "os/clock.h"
#include "os/descriptors.h"
#include "os/signals.h"
#include "os/text.h"
#include "store/process.h"
#include "store/thread.h"

#define LONGEST_WAIT_NS SECOND
// Where /proc cannot tell, this long must do.
#define BLIND_WAIT_NS (20 * MILLISECOND)

struct look {
    pid_t own_tid;
    bool is_blind, found_busy;
};

static bool read_mask(const char *text, const char *field, uint64_t *ret)
{
    while (*text && !text_skip(&text, field))
        text++;
    *ret = text_number(&text, 16);
    return *text;
}

// Only the agent blocks every signal, and it does so until the last instruction of the handler.
static void look_at(pid_t tid, struct look *look)
{
    char text[4096];
    text_format(text, sizeof text, "/proc/self/task/%d/status", tid);
    int fd = sys_open(text, O_RDONLY);
    long length = fd < 0 ? fd : sys(read, fd, text, sizeof text - 1);
    if (fd >= 0)
        sys(close, fd);
    text[length > 0 ? length : 0] = '\0';
    uint64_t pending, blocked, unblockable = signal_bit(SIGKILL) | signal_bit(SIGSTOP);
    if (!read_mask(text, "\nSigPnd:\t", &pending) || !read_mask(text, "\nSigBlk:\t", &blocked))
        look->is_blind = true;
    else if ((blocked | unblockable) == ALL_SIGNALS || pending & ~blocked & signal_bit(TICK_SIGNAL))
        look->found_busy = true;
}

static void look_at_others(void *argument)
{
    struct look *look = argument;
    FOR_EACH_THREAD (thread)
        if (thread->tid != look->own_tid && !look->found_busy)
            look_at(thread->tid, look);
}

// Also where sleeping is barred.
static void pause_for(uint64_t ns)
{
    struct timespec moment = timespec_of(ns);
    for (uint64_t began = clock_now(); clock_now() - began < ns;)
        sys(nanosleep, &moment);
}

// A signal is neither pending nor blocked while the kernel sets up its frame, hence two looks.
void quiet_wait_for_others(void)
{
    uint64_t began = clock_now();
    for (int calm = 0; calm < 2 && threads_count() > (current_thread ? 1U : 0U) &&
                       clock_now() - began < LONGEST_WAIT_NS;) {
        struct look look = {.own_tid = (pid_t)sys(gettid)};
        store_lock();
        look.is_blind |= !descriptors_run_unseen(look_at_others, &look);
        store_unlock();
        calm = look.found_busy ? 0 : calm + 1;
        pause_for(look.is_blind ? BLIND_WAIT_NS : MILLISECOND);
    }
}
