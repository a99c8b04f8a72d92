#include "record/scope.h"

#include "os/clock.h"
#include "store/async_stacks.h"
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
bool scope_find_holder(const struct scope *scope, unsigned first_level, struct stack_reader *stack,
                       uintptr_t sp, struct scope_holder *ret)
{
    bool is_on_own_stack = !stack->bounds || range_holds(stack->bounds->range, sp, 0);
    unsigned end = (unsigned)min_u64(scope->level_count, SCOPE_LEVELS - 1);
    for (unsigned level = first_level; level < end; level++) {
        const struct registers *caller = &scope->levels[level + 1];
        uintptr_t word;
        *ret = (struct scope_holder){.at = scope->levels[level], .level = level};
        if (level + 1 == scope->level_count)
            return true;
        ret->frame_end = caller->sp;
        if (!(is_on_own_stack && sp >= caller->sp) &&
            stack_read(stack, arch_return_place(caller), &word) &&
            arch_return_address(word) == caller->pc)
            return true;
    }
    return false;
}

// A signal may come at any point here, and its handler may take a sample or open scopes of its own.
// So a scope's place is taken first, and it has no subject until it is whole.
static void set_subject(struct scope *scope, uint64_t subject)
{
    atomic_store_explicit(&scope->subject, subject, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
}

static void set_depth(atomic_uint *depth, unsigned value)
{
    atomic_store_explicit(depth, value, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
}

// Returns NULL if the scope is too deep to be kept.
static struct scope *push(atomic_uint *depth, struct scope *scopes, unsigned capacity)
{
    unsigned index = atomic_load(depth);
    struct scope *scope = index < capacity ? &scopes[index] : NULL;
    if (scope)
        set_subject(scope, 0);
    set_depth(depth, index + 1);
    return scope;
}

// Returns the subject, or 0.
static uint64_t pop(atomic_uint *depth, struct scope *scopes, unsigned capacity)
{
    unsigned count = atomic_load(depth);
    uint64_t subject = 0;
    if (count && count <= capacity) {
        subject = scopes[count - 1].subject;
        set_subject(&scopes[count - 1], 0);
    }
    set_depth(depth, count - (count > 0));
    return subject;
}

// Scopes that were never left would in time take up all the room. Those that really nest so deep
// come from recursion, where each is opened further down the stack than the last.
static void drop_abandoned(struct thread *thread, uintptr_t sp)
{
    for (unsigned i = MAX_EXTERNAL_SCOPES; i-- && thread->externals[i].levels[0].sp <= sp;)
        scope_leave_external(thread);
}

void scope_enter_external(struct thread *thread, struct registers caller, uintptr_t entry)
{
    if (atomic_load(&thread->external_depth) == MAX_EXTERNAL_SCOPES)
        drop_abandoned(thread, caller.sp);
    struct scope *scope = push(&thread->external_depth, thread->externals, MAX_EXTERNAL_SCOPES);
    if (scope) {
        note_levels(thread, caller, scope);
        set_subject(scope, entry);
    }
}

void scope_leave_external(struct thread *thread)
{
    pop(&thread->external_depth, thread->externals, MAX_EXTERNAL_SCOPES);
}

void scope_enter_async(struct thread *thread, struct registers caller, uint64_t handle)
{
    struct scope *scope = push(&thread->async_depth, thread->asyncs, MAX_ASYNC_SCOPES);
    if (scope && async_stacks_retain(handle)) {
        note_levels(thread, caller, scope);
        set_subject(scope, handle);
    }
}

void scope_leave_async(struct thread *thread)
{
    async_stacks_release(pop(&thread->async_depth, thread->asyncs, MAX_ASYNC_SCOPES));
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
