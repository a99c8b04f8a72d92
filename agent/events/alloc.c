#include "events/alloc.h"

#include "os/clock.h"
#include "os/log.h"
#include "record/record.h"
#include "store/ledger.h"
#include "store/process.h"

#define LN_2 0.6931471805599453

THREAD_LOCAL uint64_t alloc_countdown;

static THREAD_LOCAL uint64_t random_state; // 0 until the thread's first allocation
static atomic_bool is_decided;
static _Atomic uint64_t last_id;

// libm is not worth loading into every process for these two.
static double natural_log(uint64_t x)
{
    int exponent = 63 - __builtin_clzll(x);
    double mantissa = (double)x / (double)(1ULL << exponent);
    double ratio = (mantissa - 1) / (mantissa + 1), power = ratio, sum = 0;
    for (int n = 1; n < 20; n += 2) {
        sum += power / n;
        power *= ratio * ratio;
    }
    return 2 * sum + exponent * LN_2;
}

static double exp_minus_one(double x)
{
    double term = x, sum = 0;
    for (int n = 2; term > sum * 1e-12; n++) {
        sum += term;
        term *= x / n;
    }
    return sum;
}

// Exponential intervals make every byte equally likely to be picked, whatever came before it.
uint64_t alloc_draw_interval(uint64_t *state, uint64_t interval)
{
    enum {
        BITS = 48
    };
    uint64_t uniform = (random_next(state) >> (64 - BITS)) | 1;
    return (uint64_t)((BITS * LN_2 - natural_log(uniform)) * (double)interval) + 1;
}

// The size divided by its chance of being picked, which is 1 - exp(-size / interval).
uint64_t alloc_estimate_bytes(uint64_t size, uint64_t interval)
{
    if (interval == 1 || size == 0 || size / interval >= 24)
        return size;
    double grown = exp_minus_one((double)size / (double)interval);
    return size + (uint64_t)((double)size / grown + 0.5);
}

void alloc_set_decided(void)
{
    atomic_store(&is_decided, true);
}

bool alloc_is_sampled(size_t size)
{
    uint64_t interval = process.config.alloc_interval;
    if (!atomic_load(&is_decided))
        return false;
    if (!process_is_active() || !process_records(EVENT_ALLOC)) {
        alloc_countdown = UINT64_MAX;
        return false;
    }
    if (interval == 1)
        return true;
    if (!random_state) {
        random_state = random_seed();
        alloc_countdown = alloc_draw_interval(&random_state, interval);
        if (alloc_passes(size))
            return false;
    }
    alloc_countdown = alloc_draw_interval(&random_state, interval);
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
        .weight = alloc_estimate_bytes(size, process.config.alloc_interval),
        .metadata = class_id ? class_id : size_class_of(size),
        .allocation_id = ++last_id,
        .allocation_size = size,
    };
    if (record_call(&call))
        alloc_reattach(address, call.allocation_id);
}

uint64_t alloc_detach(const void *address)
{
    return process_is_active() ? live_set_take(address) : 0;
}

void alloc_record_free(const void *address)
{
    alloc_finish_free(alloc_detach(address));
}

void alloc_after_fork(void)
{
    // Or every child would sample the same allocations as its siblings.
    alloc_countdown = 0;
    random_state = 0;
    live_set_after_fork();
}
