#include "api/stacks.h"

#include "os/clock.h"
#include "record/capture.h"
#include "record/entry.h"
#include "record/scope.h"
#include "store/async_stacks.h"
#include "store/names.h"
#include "store/process.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"

_Static_assert(sizeof(void *) == sizeof(frame_t), "frames are unwound into the caller's array");
_Static_assert((int)SAMPLER_STATE_EXTERNAL == STATE_EXTERNAL, "states are passed as they are");

enum {
    // Only a cycle of signal frames is longer.
    MAX_VISITED_FRAMES = 1 << 24,
    BATCH_SIZE = 32,
};

static void describe(const struct capture *capture, const struct sample *sample,
                     struct sampler_sample_info *ret)
{
    *ret = (struct sampler_sample_info){
        .timestamp = clock_now() + clock_offset(),
        .pc = (void *)capture->at.pc,
        .tos = (void *)frame_address(sample->tos),
        .vm_tag = names_text(sample->vm_tag),
        .user_tag = names_text(sample->user_tag),
        .state = sample->state,
        .has_external_callback = (sample->flags & SAMPLE_HAS_EXTERNAL_CALLBACK) != 0,
        .update_stats = !process_is_paused(),
        .truncated_trace = (sample->flags & SAMPLE_TRUNCATED_TRACE) != 0,
        .broken_trace = (sample->flags & SAMPLE_BROKEN_TRACE) != 0,
        .frames_count = sample->frames_count,
    };
}

// Four at a time: one by one, this is a tenth of a sample's cost.
static void strip_to_addresses(frame_t *frames, uint32_t count)
{
    typedef frame_t pair
        __attribute__((vector_size(2 * sizeof(frame_t)), aligned(sizeof(frame_t))));
    for (; count >= 4; count -= 4, frames += 4) {
        ((pair *)frames)[0] &= FRAME_ADDRESS_MASK;
        ((pair *)frames)[1] &= FRAME_ADDRESS_MASK;
    }
    for (uint32_t i = 0; i < count; i++)
        frames[i] = frame_address(frames[i]);
}

int api_get_sample(struct sampler_sample *ret)
{
    struct sample sample;
    if (!ret || !process_is_active())
        return 0;
    struct capture capture = {.thread = current_thread,
                              .at = ARCH_CALLER_REGISTERS(),
                              .origin = FROM_CALL,
                              .frames = (frame_t *)ret->stack,
                              .depth = SAMPLER_MAX_FRAMES,
                              .capacity = SAMPLER_MAX_FRAMES};
    capture_sample(&capture, &sample);
    if (!(sample.flags & SAMPLE_HAS_EXTERNAL_CALLBACK))
        sample.tos = modules_code_frame(FRAME_RETURN, load_word(capture.at.sp));
    strip_to_addresses(capture.frames, sample.frames_count);
    describe(&capture, &sample, (struct sampler_sample_info *)ret);
    return 1;
}

size_t api_get_stack_sample(const void *ucontext, enum sampler_entry_frame entry_frame,
                            void **frames, size_t limit, struct sampler_sample_info *info)
{
    struct sample sample;
    frame_t unused;
    if (!ucontext || !process_is_active())
        return 0;
    bool has_entries = entry_frame == SAMPLER_INCLUDE_ENTRY_FRAME;
    uint32_t room = frames ? (uint32_t)min_u64(limit, MAX_VISITED_FRAMES) : 0;
    struct capture capture = {.thread = current_thread,
                              .at = arch_context_registers(ucontext),
                              .origin = FROM_REGISTERS,
                              .context = ucontext,
                              .entries = has_entries ? ENTRIES_MISSING : ENTRIES_NONE,
                              .frames = frames ? (frame_t *)frames : &unused,
                              .depth = room,
                              .capacity = room};
    capture_sample(&capture, &sample);
    strip_to_addresses(capture.frames, sample.frames_count);
    if (info)
        describe(&capture, &sample, info);
    return sample.frames_count;
}

struct visit {
    size_t skip, limit;
    struct range stop_function;
    struct sampler_frame *out; // or NULL, only to count
};

static struct sampler_frame split(frame_t frame)
{
    unsigned module = frame_module(frame);
    uintptr_t base = module ? page_floor(modules_get(module)->layout.whole.start) : 0;
    return (struct sampler_frame){(void *)base, frame_address(frame) - base};
}

// In batches, so that any depth takes little stack.
static size_t visit_frames(struct registers caller, struct visit visit)
{
    frame_t batch[BATCH_SIZE];
    struct walk walk;
    size_t seen = 0, taken = 0;
    walk_init(&walk, current_thread ? &current_thread->stack : NULL, batch, BATCH_SIZE);
    walk_start(&walk, caller, FROM_CALL, NULL);
    for (bool has_more = true; has_more && seen < MAX_VISITED_FRAMES; walk.count = 0) {
        has_more = walk_until(&walk, WALK_TO_END) == WALK_TRUNCATED;
        for (uint32_t i = 0; i < walk.count; i++) {
            if (seen++ < visit.skip)
                continue;
            if (taken == visit.limit || entry_owns_frame(visit.stop_function, batch[i]))
                return taken;
            if (visit.out)
                visit.out[taken] = split(batch[i]);
            taken++;
        }
    }
    return taken;
}

size_t api_count_frames(size_t skip, void *stop_function)
{
    struct visit visit = {.skip = skip, .limit = SIZE_MAX};
    if (!process_is_active())
        return 0;
    if (stop_function)
        visit.stop_function = lookup_function(entry_behind_stub((uintptr_t)stop_function));
    return visit_frames(ARCH_CALLER_REGISTERS(), visit);
}

size_t api_collect_frames(struct sampler_frame *frames, size_t array_offset, size_t count,
                          size_t skip)
{
    if (!frames || !process_is_active())
        return 0;
    return visit_frames(ARCH_CALLER_REGISTERS(),
                        (struct visit){.skip = skip, .limit = count, .out = frames + array_offset});
}

size_t api_async_extract(void **frames, size_t limit, void **function)
{
    frame_t stack[ASYNC_MAX_FRAMES];
    uintptr_t queued = 0;
    const struct scope *scope = current_thread ? scope_innermost_async(current_thread) : NULL;
    uint32_t count =
        scope ? async_stacks_read(scope->subject, stack, ASYNC_MAX_FRAMES, &queued) : 0;
    size_t written = 0;
    if (function && count)
        *function = (void *)queued;
    for (uint32_t i = 0; frames && i < count && written < limit; i++) {
        if (stack[i] == frame_make(FRAME_MARKER, 0, MARKER_ASYNC))
            frames[written++] = NULL;
        else if (frame_kind(stack[i]) <= FRAME_EXACT)
            frames[written++] = (void *)frame_address(stack[i]);
    }
    return written;
}
