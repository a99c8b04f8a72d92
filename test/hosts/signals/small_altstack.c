// Installs a sigaltstack just big enough for its own handler, then computes on
// the normal stack. The alternate stack must stay installed and not overflow.
#include "burn.h"
#include "host.h"

static volatile uintptr_t handler_frame;

static void note_frame(int signo)
{
    handler_frame = (uintptr_t)__builtin_frame_address(0);
}

int main(void)
{
    const size_t size = sysconf(_SC_MINSIGSTKSZ) + 512;
    stack_t own = {.ss_sp = map_stack(size), .ss_size = size}, current;
    MUST(sigaltstack(&own, NULL) == 0);
    set_handler(SIGUSR1, note_frame, SA_ONSTACK);
    burn(350 * MS);
    MUST(raise(SIGUSR1) == 0);
    CHECK(handler_frame - (uintptr_t)own.ss_sp < size, "handler ran elsewhere");
    MUST(sigaltstack(NULL, &current) == 0);
    CHECK(current.ss_sp == own.ss_sp && current.ss_size == size, "alternate stack was replaced");
    puts("own alternate stack still in use");
}
