#include "interpreters/callees.h"

#include "arch/arch.h"
#include "os/peek.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"

enum {
    LARGEST_SMALL = 512,
    LEVELS = 2,
    MAX_PER_LEVEL = 16,
};

struct functions {
    size_t count;
    struct range items[MAX_PER_LEVEL];
};

static size_t size_of(struct range function)
{
    return function.end - function.start;
}

// Bytes that only look like a call do not lead to the start of a function.
static void add_callees(struct range caller, struct functions *list)
{
    uint8_t code[LARGEST_SMALL];
    unsigned module = modules_find(caller.start);
    if (!module || size_of(caller) > sizeof code || !peek(caller.start, code, size_of(caller)))
        return;
    for (size_t end = ARCH_CALL_SIZE; end <= size_of(caller) && list->count < MAX_PER_LEVEL;
         end++) {
        uintptr_t target;
        if (!arch_follows_call(code + end - ARCH_CALL_SIZE, caller.start + end, &target) ||
            !range_holds(modules_get(module)->layout.code, target, 1))
            continue;
        list->items[list->count] = lookup_function(target);
        list->count += list->items[list->count].start == target;
    }
}

struct range largest_callee(uintptr_t entry)
{
    struct range largest = {0};
    struct functions level = {1, {lookup_function(entry)}};
    for (unsigned depth = 0; depth < LEVELS && size_of(largest) <= LARGEST_SMALL; depth++) {
        struct functions next = {0};
        for (size_t i = 0; i < level.count; i++)
            add_callees(level.items[i], &next);
        for (size_t i = 0; i < next.count; i++)
            largest = size_of(next.items[i]) > size_of(largest) ? next.items[i] : largest;
        level = next;
    }
    return size_of(largest) > LARGEST_SMALL ? largest : (struct range){0};
}
