#include "events/global_lock.h"

#include "interpreters/interpreters.h"
#include "store/found_threads.h"
#include "store/ledger.h"
#include "store/process.h"

static bool is_waiting_for(uintptr_t condition)
{
    const struct thread *thread = current_thread;
    return thread->locks.ticket && thread->locks.wait.lock == global_lock_id(condition);
}

// The interpreter wakes every few milliseconds to ask for the lock, and all that is one wait.
bool global_lock_wait(uintptr_t condition, uintptr_t mutex, struct registers caller)
{
    const struct interpreter *interpreter = host_interpreter;
    if (!interpreter || !calling_thread() || !contention_is_watched())
        return false;
    if (is_waiting_for(condition)) {
        // Or this sleep would count as one for something else.
        ledger.lock_waits += !process_is_paused();
        return true;
    }
    if (!interpreters_own_code(caller.pc) ||
        interpreter->global_lock_of(interpreter, mutex) != condition)
        return false;
    contention_begin(
        &(struct lock_wait){global_lock_id(condition), LOCK_KIND_GLOBAL, .caller = caller});
    return true;
}

// The caller has the mutex, so a lock that is free now will be its own.
void global_lock_wake(uintptr_t condition)
{
    const struct interpreter *interpreter = host_interpreter;
    if (!interpreter || !current_thread || !is_waiting_for(condition) ||
        interpreter->global_lock_holder(interpreter, condition))
        return;
    struct lock_wait wait = current_thread->locks.wait;
    contention_end(&wait, WAIT_ACQUIRED);
}
