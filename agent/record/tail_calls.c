#include "record/tail_calls.h"

#include "unwind/lookup.h"
#include "unwind/modules.h"

// A helper that took the lock and returned had the same frame. But then the call before the return
// address is another's, as far as that can be seen.
frame_t tail_caller_by_earlier_call(struct registers earlier, struct registers now)
{
    uintptr_t target;
    rule_t rule = lookup_rule(earlier.pc, false, false);
    if (rule_kind(rule) != RULE_STEP || arch_rule_cfa(rule_step(rule), &earlier) != now.sp ||
        !lookup_call(now.pc, &target))
        return 0;
    // A call into another module passes a stub, which says nothing.
    bool is_its_call = !target || modules_find(now.pc) != frame_module(rule) ||
                       target == lookup_function(earlier.pc - 1).start;
    return is_its_call ? frame_make(FRAME_RETURN, frame_module(rule), earlier.pc) : 0;
}

frame_t tail_caller_by_instruction(frame_t callee, frame_t caller)
{
    uintptr_t target;
    if (frame_kind(caller) != FRAME_RETURN || !lookup_call(frame_address(caller), &target) ||
        !target || (callee && target == lookup_function(frame_address(callee) - 1).start))
        return 0;
    // A stub lies in the middle of its section's unwind information.
    return lookup_function(target).start == target ? modules_code_frame(FRAME_EXACT, target) : 0;
}
