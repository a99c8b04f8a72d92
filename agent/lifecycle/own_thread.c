#include "lifecycle/own_thread.h"

#include "events/helper_thread.h"
#include "events/watcher_thread.h"
#include "signals/tick_signal.h"
#include "store/process.h"
#include "store/thread.h"

void lifecycle_resume_own_thread(void)
{
    if (!helper_thread_is_needed() || !process_is_ours())
        return;
    if (!calls_allow(CALL_FOR_HELPER))
        return;
    struct thread *self = current_thread;
    if (self)
        self->works_for_agent = true;
    helper_thread_start();
    if (self)
        self->works_for_agent = false;
    tick_signal_claim();
}

bool lifecycle_pause_own_thread(void)
{
    watcher_thread_dismiss();
    return !process.is_attached && helper_thread_pause();
}
