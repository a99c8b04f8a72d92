#include "events/contention.h"

#include "os/clock.h"
#include "record/record.h"
#include "store/process.h"
#include "unwind/modules.h"

// Recording happens with the lock held, so recording every short wait would cause longer ones.
// A shorter wait is picked in proportion to its length, and stands for this much.
#define SHORTEST_CERTAIN_NS (500 * MICROSECOND)

void contention_record(struct registers caller, const void *lock, uint64_t start)
{
    uint64_t now = clock_now(), waited = now - start, seed = now ^ caller.sp << 20;
    if (!process_is_active() || random_next(&seed) % SHORTEST_CERTAIN_NS >= waited)
        return;
    record_call(&(struct call_event){
        .caller = caller,
        .event = EVENT_LOCK,
        .weight = max_u64(waited, SHORTEST_CERTAIN_NS),
        .metadata = frame_make(FRAME_EXACT, modules_find((uintptr_t)lock), (uintptr_t)lock),
    });
}
