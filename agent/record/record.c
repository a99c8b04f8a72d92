#include "record/record.h"

#include "control/control.h"
#include "os/clock.h"
#include "os/shelter.h"
#include "record/capture.h"
#include "record/tail_calls.h"
#include "store/found_threads.h"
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

static void insert_frame(struct sample *sample, frame_t *frames, uint32_t place, frame_t frame)
{
    if (!frame || sample->frames_count == thread_max_frames())
        return;
    for (uint32_t i = sample->frames_count++; i > place; i--)
        frames[i] = frames[i - 1];
    frames[place] = frame;
}

static void describe_call(const struct call_event *call, uint64_t now, frame_t *frames,
                          struct sample *ret)
{
    if (call->caller.sp) {
        struct capture capture = capture_for_dump(current_thread, frames);
        capture.at = call->caller;
        capture.origin = FROM_CALL;
        capture_sample(&capture, ret);
    } else {
        *ret = (struct sample){.flags = call->weight ? SAMPLE_UPDATE_STATS : 0, .stack = frames};
    }
    for (uint32_t i = call->mends_tail_calls && ret->frames_count > 1 ? 2 : 0; i-- > 0;)
        insert_frame(ret, frames, i, tail_caller_by_instruction(i ? frames[0] : 0, frames[i]));
    insert_frame(ret, frames, 0, call->leaf);
    ret->timestamp = call->timestamp ? call->timestamp : now;
    ret->tid = (uint32_t)(current_thread ? current_thread->tid : sys(gettid));
    ret->event = (uint8_t)call->event;
    ret->weight = call->weight;
    ret->metadata = call->metadata;
    ret->allocation_id = call->allocation_id;
    ret->allocation_size = call->allocation_size;
    ret->origin = call->origin;
    if (call->event == EVENT_ALLOC)
        ret->flags |= SAMPLE_ALLOCATION;
    if (call->event == EVENT_MARK)
        ret->flags &= ~(uint32_t)SAMPLE_UPDATE_STATS;
    if (call->event == EVENT_LOCK)
        ret->state = STATE_BLOCKED;
}

static void record_into(struct thread *writer, const struct call_event *call, uint64_t now)
{
    struct sample sample;
    describe_call(call, now, writer->frames, &sample);
    record_sample(writer, &sample, true);
}

struct pending_call {
    const struct call_event *call;
    bool was_recorded;
};

static void record_sheltered(void *argument)
{
    struct pending_call *pending = argument;
    struct thread *self = current_thread;
    bool keeps_books = is_bookkeeping(pending->call->event, pending->call->weight);
    uint64_t now = clock_now();
    // Only in the shelter is this sure to last, as an attached agent may be leaving.
    if (!process_is_active())
        return;
    control_attend(now);
    if (process_is_paused() && !keeps_books)
        return;
    pending->was_recorded = true;
    if (self) {
        record_into(self, pending->call, now);
        if (self->lane && ring_is_half_full(&self->lane->ring))
            control_flush_early(false);
        return;
    }
    store_lock();
    struct thread *spare = threads_spare(true);
    if (spare)
        record_into(spare, pending->call, now);
    else
        ledger_add_lost((struct sample_counts){!keeps_books, keeps_books, 0});
    store_unlock();
}

static __attribute__((noinline)) bool push_into_lane(struct thread *self, struct lane *lane,
                                                     const struct call_event *call)
{
    struct sample_counts never_overwritten = {0};
    struct sample sample;
    uint64_t now = clock_now();
    if (control_is_due(now) || now >= self->name_checked_at + NAME_CHECK_NS ||
        ring_is_half_full(&lane->ring))
        return false;
    describe_call(call, now, lane->frames, &sample);
    return ring_push(&lane->ring, &sample, &never_overwritten);
}

// The shelter's system calls cost several times as much as a sample, so this does without. It takes
// no lock, and nothing else writes to the lane. A handler that interrupts it finds the lane taken
// and goes to the shelter; one that never returns leaves it taken, and half a sample that nobody
// sees. Anything out of the ordinary is left to the shelter too.
static bool record_in_lane(const struct call_event *call)
{
    struct thread *self = current_thread;
    struct lane *lane = self ? self->lane : NULL;
    if (!lane || process_is_paused() || !capture_has_room((uintptr_t)&self) ||
        atomic_exchange_explicit(&lane->is_taken, true, memory_order_acquire))
        return false;
    bool is_recorded = push_into_lane(self, lane, call);
    atomic_store_explicit(&lane->is_taken, false, memory_order_release);
    return is_recorded;
}

bool record_call(const struct call_event *call)
{
    struct pending_call pending = {call, false};
    if (!process_is_active())
        return false;
    if (record_in_lane(call))
        return true;
    calling_thread();
    shelter_run(record_sheltered, &pending);
    return pending.was_recorded;
}
