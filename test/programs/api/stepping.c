// Takes a sample at every instruction of a scope's life, in a handler that opens scopes of its own.
#include "api.h"

#include <execinfo.h>

enum {
    ROOM = 64,
    TRAP_FLAG = 0x100,
};

work_fn opaque;
OPAQUE(opaque, "call spin");

static void *root;
static volatile sig_atomic_t is_stepping, is_inside, switches, steps;

static void on_step(int signo, siginfo_t *info, void *context)
{
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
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
    set_info_handler(SIGTRAP, on_step, 0);
    // The agent blocks signals while it learns a frame's rule, and a blocked trap is fatal. So the
    // first round takes no steps.
    for (volatile int round = 0; round < 2; round++) {
        is_stepping = round;
        __asm__ volatile("int3");
        call_out();
        is_stepping = 0;
    }
    printf("%d %d\n", switches, steps);
    return 0;
}
