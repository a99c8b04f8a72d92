#include "record/record.h"

#include "control/control.h"
#include "os/clock.h"
#include "os/shelter.h"
#include "record/capture.h"
#include "store/ledger.h"
#include "store/process.h"

// A thread can be renamed by any other, and without a call to libc.
#define NAME_CHECK_NS (100 * MILLISECOND)

void record_sample(struct thread *thread, const struct sample *sample, bool may_wait)
{
    struct sample_counts overwritten = {0}, lost = {0};
    if (thread == current_thread && sample->timestamp >= thread->name_checked_at + NAME_CHECK_NS) {
        thread->name_checked_at = sample->timestamp;
        thread_read_own_name(thread);
        atomic_store(&thread->has_samples, true);
    }
    if (!ring_push(&thread->ring, sample, &overwritten)) {
        control_make_room(thread, may_wait);
        if (!ring_push(&thread->ring, sample, &overwritten)) {
            sample_counts_add(&lost, sample);
            ledger_add_lost(lost);
        }
    } else if (ring_is_half_full(&thread->ring)) {
        control_flush_early(false);
    }
    if (overwritten.samples | overwritten.frees)
        ledger_add_overwritten(overwritten);
}

static void record_into(struct thread *writer, const struct call_event *call, uint64_t now)
{
    struct sample sample = {0};
    if (call->event != EVENT_FREE) {
        struct capture capture = capture_for_dump(current_thread, writer->frames);
        capture.at = call->caller;
        capture.origin = FROM_CALL;
        capture_sample(&capture, &sample);
    }
    sample.timestamp = now;
    sample.tid = (uint32_t)(current_thread ? current_thread->tid : sys(gettid));
    sample.event = (uint8_t)call->event;
    sample.weight = call->weight;
    sample.metadata = call->metadata;
    sample.allocation_id = call->allocation_id;
    sample.allocation_size = call->allocation_size;
    if (call->event == EVENT_ALLOC)
        sample.flags |= SAMPLE_ALLOCATION;
    if (call->event == EVENT_MARK)
        sample.flags &= (uint16_t)~SAMPLE_UPDATE_STATS;
    if (call->event == EVENT_LOCK)
        sample.state = STATE_BLOCKED;
    record_sample(writer, &sample, true);
}

struct pending_call {
    const struct call_event *call;
    bool was_recorded;
};

static void record_sheltered(void *argument)
{
    struct pending_call *pending = argument;
    uint64_t now = clock_now();
    control_attend(now);
    if (process_is_paused() && pending->call->event != EVENT_FREE)
        return;
    pending->was_recorded = true;
    if (current_thread) {
        record_into(current_thread, pending->call, now);
        return;
    }
    store_lock();
    struct thread *spare = threads_spare(true);
    if (spare)
        record_into(spare, pending->call, now);
    else
        ledger_add_lost((struct sample_counts){pending->call->event != EVENT_FREE,
                                               pending->call->event == EVENT_FREE, 0});
    store_unlock();
}

bool record_call(const struct call_event *call)
{
    struct pending_call pending = {call, false};
    if (process_is_active())
        shelter_run(record_sheltered, &pending);
    return pending.was_recorded;
}
