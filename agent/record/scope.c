#include "record/scope.h"

#include "os/clock.h"
#include "store/async_stacks.h"
#include "unwind/modules.h"
#include "unwind/walk.h"

static void note_levels(struct thread *thread, struct registers caller, struct scope *scope)
{
    frame_t frames[SCOPE_LEVELS];
    struct walk walk;
    walk_init(&walk, &thread->stack, frames, 0);
    walk_start(&walk, caller, FROM_CALL, NULL);
    scope->level_count = 0;
    do {
        scope->levels[scope->level_count++] = walk.at;
        walk.limit = scope->level_count;
    } while (scope->level_count < SCOPE_LEVELS &&
             walk_until(&walk, WALK_TO_END) == WALK_TRUNCATED && !walk.exact);
}

// A function is still running if its return address is still in place.
bool scope_find_site(const struct scope *scope, struct stack_reader *stack, uintptr_t sp,
                     struct scope_site *ret)
{
    for (unsigned level = 0; level < min_u64(scope->level_count, SCOPE_LEVELS - 1); level++) {
        const struct registers *caller = &scope->levels[level + 1];
        uintptr_t word;
        *ret = (struct scope_site){.at = scope->levels[level]};
        if (level + 1 == scope->level_count)
            return true;
        bool has_returned =
            sp >= caller->sp &&
            range_holds(stack->bounds ? stack->bounds->range : (struct range){0, ~0UL}, sp, 0);
        ret->frame_end = caller->sp;
        if (!has_returned && stack_read(stack, caller->sp - sizeof word, &word) &&
            word == caller->pc)
            return true;
    }
    return false;
}

// Scopes that an exception or a longjmp() passed would in time take up all the room.
static unsigned drop_abandoned(struct thread *thread, uintptr_t sp)
{
    struct stack_reader stack = {.bounds = &thread->stack};
    struct scope_site site;
    unsigned depth = MAX_EXTERNAL_SCOPES;
    stack_reader_move(&stack, sp);
    while (depth && !scope_find_site(&thread->externals[depth - 1], &stack, sp, &site))
        depth--;
    atomic_store(&thread->external_depth, depth);
    return depth;
}

// A scope is written first and counted after, since a tick may come at any point.
void scope_enter_external(struct thread *thread, struct registers caller, uintptr_t entry)
{
    unsigned depth = atomic_load(&thread->external_depth);
    if (depth == MAX_EXTERNAL_SCOPES)
        depth = drop_abandoned(thread, caller.sp);
    if (depth < MAX_EXTERNAL_SCOPES) {
        struct scope *scope = &thread->externals[depth];
        scope->subject = entry ? frame_make(FRAME_CALLBACK, modules_find(entry), entry) : 0;
        note_levels(thread, caller, scope);
    }
    atomic_store_explicit(&thread->external_depth, depth + 1, memory_order_release);
}

void scope_leave_external(struct thread *thread)
{
    unsigned depth = atomic_load(&thread->external_depth);
    atomic_store_explicit(&thread->external_depth, depth - (depth > 0), memory_order_release);
}

void scope_enter_async(struct thread *thread, struct registers caller, uint64_t handle)
{
    unsigned depth = atomic_load(&thread->async_depth);
    if (depth < MAX_ASYNC_SCOPES) {
        struct scope *scope = &thread->asyncs[depth];
        scope->subject = async_stacks_retain(handle) ? handle : 0;
        note_levels(thread, caller, scope);
    }
    atomic_store_explicit(&thread->async_depth, depth + 1, memory_order_release);
}

void scope_leave_async(struct thread *thread)
{
    unsigned depth = atomic_load(&thread->async_depth);
    if (depth == 0)
        return;
    uint64_t handle = depth <= MAX_ASYNC_SCOPES ? thread->asyncs[depth - 1].subject : 0;
    atomic_store_explicit(&thread->async_depth, depth - 1, memory_order_release);
    async_stacks_release(handle);
}

unsigned scope_external_count(const struct thread *thread)
{
    return (unsigned)min_u64(atomic_load(&thread->external_depth), MAX_EXTERNAL_SCOPES);
}

const struct scope *scope_innermost_async(const struct thread *thread)
{
    size_t count = min_u64(atomic_load(&thread->async_depth), MAX_ASYNC_SCOPES);
    return count && thread->asyncs[count - 1].subject ? &thread->asyncs[count - 1] : NULL;
}
