#include "unwind/leftovers.h"

#include "os/clock.h"
#include "unwind/analysis/call_sites.h"
#include "unwind/modules.h"

enum {
    WORD = sizeof(uintptr_t),
    BYTES_BELOW_RECORD = 2048,
    BYTES_ABOVE = 9 * 1024, // past a frame with a buffer of the usual sizes
    NEAR = 256 << 20,
};

static bool is_return_address(const struct stack_reader *stack, uintptr_t word, uintptr_t pc,
                              unsigned kinds)
{
    if (word == pc || word < ARCH_MIN_PAGE_SIZE || word > FRAME_ADDRESS_MASK ||
        range_holds(stack->home, word, 0))
        return false;
    bool is_near = kinds & LEFTOVER_GENERATED && word - pc + NEAR < 2 * (uintptr_t)NEAR;
    return (is_near || (kinds & LEFTOVER_IN_MODULE && modules_code_frame(FRAME_RETURN, word))) &&
           call_site_exists(word);
}

static bool scan(struct stack_reader *stack, struct registers at, uintptr_t end, unsigned kinds)
{
    uintptr_t word;
    for (uintptr_t place = at.sp; place < end && stack_read(stack, place, &word); place += WORD)
        if (is_return_address(stack, arch_return_address(word), at.pc, kinds))
            return true;
    return false;
}

bool leftovers_below_record(struct stack_reader *stack, struct registers at, unsigned kinds)
{
    return scan(stack, at, min_u64(at.fp, at.sp + BYTES_BELOW_RECORD), kinds);
}

bool leftovers_above(struct stack_reader *stack, struct registers at)
{
    return scan(stack, at, at.sp + BYTES_ABOVE, LEFTOVER_IN_MODULE);
}
