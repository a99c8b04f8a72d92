// Takes a sample at every instruction of a scope's life, in a handler that opens scopes of its own.
#include "../unwind/steps.h"
#include "api.h"

#include <execinfo.h>

enum {
    ROOM = 64
};

work_fn opaque;
OPAQUE(opaque, CALL_CODE(spin));

static void *root;
static volatile sig_atomic_t is_stepping, is_inside, switches, steps;

static void on_step(int signo, siginfo_t *info, void *context)
{
    pass_breakpoint(context);
    steps_take_next(context, is_stepping);
    sampler_external_enter(SAMPLER_FUNCTION(on_step));
    sampler_external_leave();

    struct sampler_sample_info sample = {0};
    void *frames[ROOM];
    size_t count =
        sampler_get_stack_sample(context, SAMPLER_INCLUDE_ENTRY_FRAME, frames, ROOM, &sample);
    CHECK(count && frames[count - 1] == root && !sample.broken_trace, "broken at %p", sample.pc);
    int entries = 0;
    for (size_t i = 0; i < count; i++)
        entries += frames[i] == SAMPLER_FUNCTION(opaque) && frames[i] != sample.pc;
    MUST(entries == sample.has_external_callback || sample.pc == SAMPLER_FUNCTION(opaque));
    MUST(!sample.has_external_callback ||
         sample.external_callback_entry == SAMPLER_FUNCTION(opaque));
    switches += sample.has_external_callback != is_inside;
    is_inside = sample.has_external_callback;
    steps++;
}

FRAME static void open_scope(void)
{
    sampler_external_enter(SAMPLER_FUNCTION(opaque));
}

FRAME static void call_out(void)
{
    sampler_external_enter(SAMPLER_FUNCTION(opaque));
    opaque(2);
    sampler_external_leave();
    open_scope();
    opaque(2);
    sampler_external_leave();
}

int main(void)
{
    void *frames[ROOM];
    root = frames[backtrace(frames, ROOM) - 1];
    steps_prepare();
    set_info_handler(SIGTRAP, on_step, 0);
    // The agent blocks signals while it learns a frame's rule, and a blocked trap is fatal. So the
    // first round takes no steps.
    for (volatile int round = 0; round < 2; round++) {
        is_stepping = round;
        BREAKPOINT();
        call_out();
        is_stepping = 0;
    }
    printf("%d %d\n", switches, steps);
    return 0;
}
