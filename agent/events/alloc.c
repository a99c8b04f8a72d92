#include "events/alloc.h"

#include "events/estimate.h"
#include "os/clock.h"
#include "os/log.h"
#include "record/record.h"
#include "store/ledger.h"
#include "store/process.h"

THREAD_LOCAL uint64_t alloc_countdown;

static THREAD_LOCAL uint64_t random_state;  // 0 until the thread's first allocation
static THREAD_LOCAL uint64_t bytes_at_zero; // what it will have seen when the countdown runs out
static atomic_bool is_decided;
static _Atomic uint64_t last_id;

void alloc_set_decided(void)
{
    atomic_store(&is_decided, true);
}

static void set_countdown(uint64_t bytes)
{
    bytes_at_zero += bytes - alloc_countdown;
    alloc_countdown = bytes;
}

uint64_t alloc_bytes_seen(void)
{
    return bytes_at_zero - alloc_countdown;
}

uint64_t alloc_new_id(void)
{
    return ++last_id;
}

// Nobody could reset another thread's countdown for the next recording. So that stays 0, which
// leads every allocation here, and the thread keeps one that knows its recording.
static bool is_sampled_when_attached(size_t size)
{
    static THREAD_LOCAL uint64_t image_id, countdown;
    uint64_t interval = process.config.alloc_interval;
    if (__builtin_expect(image_id == process.image_id && size < countdown, 1)) {
        countdown -= size;
        return false;
    }
    if (!process_is_active() || !process_records(EVENT_ALLOC))
        return false;
    bool is_first = image_id != process.image_id;
    image_id = process.image_id;
    random_state = is_first ? random_seed() : random_state;
    countdown = interval == 1 ? 0 : estimate_draw_interval(&random_state, interval);
    if (is_first && size < countdown) {
        countdown -= size;
        return false;
    }
    if (is_first && interval != 1)
        countdown = estimate_draw_interval(&random_state, interval);
    return true;
}

bool alloc_is_sampled(size_t size)
{
    uint64_t interval = process.config.alloc_interval;
    bytes_at_zero += size;
    if (process.is_attached)
        return is_sampled_when_attached(size);
    if (!atomic_load(&is_decided))
        return false;
    if (!process_is_active() || !process_records(EVENT_ALLOC)) {
        set_countdown(UINT64_MAX);
        return false;
    }
    if (interval == 1)
        return true;
    if (!random_state) {
        random_state = random_seed();
        set_countdown(estimate_draw_interval(&random_state, interval));
        if (alloc_passes(size))
            return false;
    }
    set_countdown(estimate_draw_interval(&random_state, interval));
    return true;
}

void alloc_finish_free(uint64_t id)
{
    if (id)
        record_call(&(struct call_event){.event = EVENT_FREE, .allocation_id = id});
}

void alloc_reattach(const void *address, uint64_t id)
{
    uint64_t displaced = id ? live_set_put(address, id) : 0;
    if (id && displaced == id) {
        log_warn(TOPIC_LIVE, "out of memory to track allocations; some frees go unseen");
        ledger.lost_frees++;
    } else {
        // The address is being handed out again, so whatever was there has been freed.
        alloc_finish_free(displaced);
    }
}

void alloc_record(struct registers caller, const void *address, size_t size, uint64_t class_id)
{
    if (!address)
        return;
    struct call_event call = {
        .caller = caller,
        .event = EVENT_ALLOC,
        .weight = estimate_bytes(size, process.config.alloc_interval),
        .metadata = class_id ? class_id : size_class_of(size),
        .allocation_id = alloc_new_id(),
        .allocation_size = size,
    };
    if (record_call(&call))
        alloc_reattach(address, call.allocation_id);
}

uint64_t alloc_detach(const void *address)
{
    return live_set_may_hold(address) && process_is_active() ? live_set_take(address) : 0;
}

void alloc_record_free(const void *address)
{
    alloc_finish_free(alloc_detach(address));
}

uint64_t alloc_suspend(void)
{
    uint64_t countdown = alloc_countdown;
    alloc_countdown = UINT64_MAX;
    return countdown;
}

bool alloc_resume(uint64_t countdown)
{
    bool has_allocated = alloc_countdown != UINT64_MAX;
    alloc_countdown = countdown;
    return has_allocated;
}

void alloc_after_fork(void)
{
    // Or every child would sample the same allocations as its siblings.
    alloc_countdown = 0;
    random_state = 0;
    live_set_after_fork();
}
