// Calls out to every kind of callback. Each case sets its name as the tag while its scope is open.
#include "api.h"

void library_call(work_fn *work, long rounds);

// None of these has unwind information, but for the tail call.
work_fn jumps_away, has_no_frame, has_frame, ruins_frame_pointer, hides_its_caller;
ASSEMBLY(jumps_away, ".cfi_startproc\n" JUMP_CODE(spin) ".cfi_endproc");
ASSEMBLY(has_no_frame, COUNT_DOWN_CODE "ret");
ASSEMBLY(has_frame, FRAMED_CODE(COUNT_DOWN_CODE));
OPAQUE(ruins_frame_pointer, COUNT_DOWN_CODE);
OPAQUE(hides_its_caller, CALL_CODE(spin));

static work_fn *generated;

FRAME static void ordinary(long rounds)
{
    spin(rounds);
}

static inline __attribute__((always_inline)) void small(long rounds)
{
    spin(rounds);
}

FRAME static void takes_seven(long rounds, int b, int c, int d, int e, int f, int g)
{
    spin(rounds);
}

FRAME static void recurse(long depth)
{
    depth ? recurse(depth - 1) : spin(ROUNDS);
}

// With a frame of some size, as most helpers have.
FRAME static void open_scope(void *entry)
{
    void *volatile copies[1] = {entry};
    sampler_external_enter(copies[0]);
}

FRAME static void open_scope_deeply(void *entry)
{
    open_scope(entry);
}

#define CASE(name, enter, entry, call)  \
    FRAME static void name(void)        \
    {                                   \
        enter(SAMPLER_FUNCTION(entry)); \
        sampler_set_tag(#name);         \
        call;                           \
        sampler_set_tag(NULL);          \
        sampler_external_leave();       \
    }
#define DIRECT(name, entry) CASE(name, sampler_external_enter, entry, entry(ROUNDS))

DIRECT(plain, ordinary)
DIRECT(tail_call, jumps_away)
DIRECT(frameless, has_no_frame)
DIRECT(framed, has_frame)
DIRECT(ruined, ruins_frame_pointer)
DIRECT(hidden, hides_its_caller)
DIRECT(inlined, small)
DIRECT(jit, generated)
CASE(in_library, sampler_external_enter, library_call, library_call(spin, ROUNDS))
CASE(stack_arguments, sampler_external_enter, takes_seven, takes_seven(ROUNDS, 2, 3, 4, 5, 6, 7))
CASE(in_caller, sampler_external_enter, ordinary, COUNT_DOWN(ROUNDS))
CASE(too_deep, sampler_external_enter, recurse, recurse(300))
CASE(by_helper, open_scope, ordinary, ordinary(ROUNDS))
CASE(by_helpers, open_scope_deeply, hides_its_caller, hides_its_caller(ROUNDS))
CASE(by_helper_with_arguments, open_scope, takes_seven, takes_seven(ROUNDS, 2, 3, 4, 5, 6, 7))

// Two tags that took turns could fall in step with the tick, and one of them get no sample.
FRAME static void calls_out_again(work_fn *inner)
{
    FOR_CPU_TIME(SLICE / 2)
    {
        sampler_external_enter(SAMPLER_FUNCTION(inner));
        sampler_set_tag("nested");
        inner(ROUNDS);
        sampler_set_tag(NULL);
        sampler_external_leave();
    }
    FOR_CPU_TIME(SLICE / 2)
    {
        sampler_set_tag("after_nested");
        spin(ROUNDS);
        sampler_set_tag(NULL);
    }
}

FRAME static void nested(void)
{
    for (int i = 0; i < 2; i++) {
        sampler_external_enter(SAMPLER_FUNCTION(calls_out_again));
        calls_out_again(hides_its_caller);
        sampler_external_leave();
    }
}

FRAME static void after_leave(void)
{
    sampler_external_enter(SAMPLER_FUNCTION(ordinary));
    sampler_external_leave();
    sampler_set_tag("after_leave");
    spin(ROUNDS);
    sampler_set_tag(NULL);
}

int main(void)
{
    static void (*const cases[])(void) = {
        plain,     tail_call,   frameless, framed,     ruined,
        hidden,    inlined,     jit,       in_library, stack_arguments,
        in_caller, too_deep,    by_helper, by_helpers, by_helper_with_arguments,
        nested,    after_leave,
    };
    generated = generate_code();
    library_call(spin, 1); // so that the loader has bound it
    for (int i = 0; i < COUNT(cases); i++)
        FOR_CPU_TIME(SLICE) cases[i]();
    return 0;
}
