#include "lifecycle/ending.h"

#include "control/control.h"
#include "events/stalls.h"
#include "events/wall_watch.h"
#include "os/log.h"
#include "os/shelter.h"
#include "output/dump_file.h"
#include "signals/thread_pointer.h"
#include "signals/tick_signal.h"
#include "store/ledger.h"
#include "store/process.h"
#include "timer/perf_timer.h"

struct ending {
    enum end_kind kind;
    int exit_status;
    bool is_certain;
};

static void end_image(void *argument)
{
    const struct ending *ending = argument;
    struct thread *self = current_thread;
    if (tick_signal_claim())
        log_note(TOPIC_THREAD,
                 "the program took signal %d for itself, or started a thread through another copy "
                 "of libc; from then on it was not sampled",
                 TICK_SIGNAL);
    if (self) {
        thread_read_own_name(self);
        // A tick that is pending, because the host blocks it, would outlive an exec and kill.
        perf_timer_stop(self);
        tick_signal_discard_ticks();
    }
    store_lock();
    if (process_is_active()) {
        FOR_EACH_THREAD (thread) {
            wall_watch_settle(thread);
            ledger_settle_thread(thread);
        }
        if (process_records(EVENT_LOCK))
            stalls_settle();
        bool is_written = control_end(ending->kind, ending->exit_status);
        process_set_active(!ending->is_certain);
        if (ending->is_certain && is_written && process_is_first())
            log_to_terminal("wrote %s; `sampler report` reads it", dump_file_path());
    }
    store_unlock();
}

WITHOUT_THREAD_POINTER void lifecycle_end(enum end_kind kind, int exit_status)
{
    if (process_is_ours())
        thread_pointer_shelter_run(end_image, &(struct ending){kind, exit_status, true});
}

void lifecycle_end_in_shelter(enum end_kind kind)
{
    end_image(&(struct ending){kind, 0, true});
}

void lifecycle_announce_end(enum end_kind kind, int exit_status)
{
    if (process_is_ours())
        shelter_run(end_image, &(struct ending){kind, exit_status, false});
}
