#include "unwind/stack.h"

#include "os/syscall.h"

void stack_reader_move(struct stack_reader *reader, uintptr_t sp)
{
    struct stack_bounds *bounds = reader->bounds;
    uintptr_t lowest = sp - ARCH_RED_ZONE, word;
    reader->direct = (struct range){0};
    if (!bounds || !range_holds(bounds->range, lowest, ARCH_RED_ZONE))
        return;
    if (lowest < bounds->proven_floor) {
        if (!peek(lowest, &word, sizeof word))
            return;
        bounds->proven_floor = page_floor(lowest);
    }
    reader->direct = (struct range){lowest, bounds->range.end};
}
