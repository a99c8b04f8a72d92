// The function table behind sampler.h, and its entries that only hand over. Signal-safe.
#include "api/stacks.h"

#include "control/control.h"
#include "events/alloc.h"
#include "events/mappings.h"
#include "events/wall_watch.h"
#include "lifecycle/process.h"
#include "os/shelter.h"
#include "record/capture.h"
#include "record/record.h"
#include "record/scope.h"
#include "store/async_stacks.h"
#include "store/names.h"
#include "store/process.h"

const struct sampler_api *sampler_get_api(uint32_t version);

static struct thread *followed_thread(void)
{
    return process_is_active() ? current_thread : NULL;
}

static sampler_async_t async_capture(void *function)
{
    frame_t frames[ASYNC_MAX_FRAMES];
    if (!process_is_active())
        return 0;
    uint32_t count =
        capture_origin(current_thread, ARCH_CALLER_REGISTERS(), frames, ASYNC_MAX_FRAMES);
    return async_stacks_add(frames, count, (uintptr_t)function);
}

static void async_enter(sampler_async_t stack)
{
    if (followed_thread())
        scope_enter_async(current_thread, ARCH_CALLER_REGISTERS(), stack);
}

static void async_leave(void)
{
    if (current_thread)
        scope_leave_async(current_thread);
}

static const char *swap_tag(_Atomic uint32_t *tag, const char *name)
{
    uint32_t before = atomic_load_explicit(tag, memory_order_relaxed);
    atomic_store_explicit(tag, names_intern(name), memory_order_release);
    return names_text(before);
}

static const char *set_tag(const char *name)
{
    return current_thread ? swap_tag(&current_thread->user_tag, name) : NULL;
}

static const char *set_vm_tag(const char *name)
{
    return current_thread ? swap_tag(&current_thread->vm_tag, name) : NULL;
}

static void external_enter(void *entry)
{
    if (followed_thread())
        scope_enter_external(current_thread, ARCH_CALLER_REGISTERS(), (uintptr_t)entry);
}

static void external_leave(void)
{
    if (current_thread)
        scope_leave_external(current_thread);
}

static void mark(const char *name)
{
    record_call(&(struct call_event){
        .caller = ARCH_CALLER_REGISTERS(), .event = EVENT_MARK, .metadata = names_intern(name)});
}

static uint32_t register_class(const char *name)
{
    uint32_t id = names_intern(name);
    return id ? FIRST_NAMED_CLASS + id : 0;
}

// The first object in a pool has the address that malloc() gave the pool, and both may be live.
static const void *own_key(const void *address)
{
    return address ? (const void *)((uintptr_t)address | 1ULL << 63) : NULL;
}

static void record_allocation(void *address, size_t size, uint32_t class_id)
{
    if (alloc_passes(size) || !alloc_is_sampled(size))
        return;
    bool is_known = class_id > FIRST_NAMED_CLASS && names_text(class_id - FIRST_NAMED_CLASS);
    alloc_record(ARCH_CALLER_REGISTERS(), own_key(address), size, is_known ? class_id : 0);
    mappings_see_pool(address);
}

static void record_free(void *address)
{
    if (live_set_may_hold(own_key(address)))
        alloc_record_free(own_key(address));
}

static void request(void *paused)
{
    control_request(*(bool *)paused);
}

static void pause_sampling(void)
{
    if (process_is_ours())
        shelter_run(request, &(bool){true});
}

static void resume_sampling(void)
{
    if (process_is_ours())
        shelter_run(request, &(bool){false});
}

static void settle_and_flush(void *unused)
{
    (void)unused;
    store_lock();
    FOR_EACH_THREAD (thread)
        wall_watch_settle(thread);
    control_flush_early(true);
    store_unlock();
}

static void flush(void)
{
    if (process_is_ours())
        shelter_run(settle_and_flush, NULL);
}

// A program built with a later header than this agent knows gets no table, and so runs as if alone.
__attribute__((visibility("default"))) const struct sampler_api *sampler_get_api(uint32_t version)
{
    static const struct sampler_api table = {
        .version = SAMPLER_API_VERSION,
        .size = sizeof table,
        .get_sample = api_get_sample,
        .get_stack_sample = api_get_stack_sample,
        .count_frames = api_count_frames,
        .collect_frames = api_collect_frames,
        .async_capture = async_capture,
        .async_enter = async_enter,
        .async_leave = async_leave,
        .async_release = async_stacks_release,
        .async_extract = api_async_extract,
        .set_tag = set_tag,
        .set_vm_tag = set_vm_tag,
        .external_enter = external_enter,
        .external_leave = external_leave,
        .mark = mark,
        .register_class = register_class,
        .record_allocation = record_allocation,
        .record_free = record_free,
        .pause = pause_sampling,
        .resume = resume_sampling,
        .flush = flush,
    };
    return version <= SAMPLER_API_VERSION && lifecycle_start() && !process.is_attached ? &table
                                                                                       : NULL;
}
