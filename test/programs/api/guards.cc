// Opens scopes as C++ does, in constructors, and leaves them by an exception.
#include "api.h"

#include <memory>
#include <stdexcept>
#include <thread>

extern "C" work_fn hides_its_caller;
OPAQUE(hides_its_caller, COUNT_DOWN_CODE);

struct External {
    FRAME explicit External(work_fn *entry)
    {
        sampler_external_enter(SAMPLER_FUNCTION(entry));
    }
    FRAME ~External()
    {
        sampler_external_leave();
    }
};

struct Async {
    FRAME explicit Async(sampler_async_t origin)
    {
        sampler_async_enter(origin);
        sampler_async_release(origin);
    }
    FRAME ~Async()
    {
        sampler_async_leave();
    }
};

// A macro, so that it adds no frame to a stack.
#define WORK(tag, function)       \
    FOR_CPU_TIME(SLICE)           \
    {                             \
        sampler_set_tag(tag);     \
        function(ROUNDS);         \
        sampler_set_tag(nullptr); \
    }

FRAME static void on_stack()
{
    External scope(hides_its_caller);
    WORK("on_stack", hides_its_caller)
}

FRAME static void on_heap()
{
    auto scope = std::make_unique<External>(hides_its_caller);
    WORK("on_heap", hides_its_caller)
}

FRAME static void fail()
{
    External scope(spin);
    throw std::runtime_error("failed");
}

FRAME static void caught()
{
    try {
        fail();
    } catch (const std::runtime_error &) {
        WORK("caught", spin)
    }
}

FRAME static void run_task(sampler_async_t origin)
{
    Async scope(origin);
    WORK("queued", spin)
}

FRAME static void queue()
{
    std::thread(run_task, sampler_async_capture(nullptr)).join();
}

int main()
{
    on_stack();
    on_heap();
    caught();
    queue();
}
