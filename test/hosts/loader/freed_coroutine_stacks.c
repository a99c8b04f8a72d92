// Switches in assembly to stacks with no room for a signal frame, whose frame pointer leads to
// the one before, which it has since unmapped.
#include "burn.h"
#include "host.h"
#include FOR_CPU(assembly.h)

void call_on_stack(long usec, void (*function)(long), char *top, char *frame_pointer);
__asm__(".text\ncall_on_stack:\n" CALL_ON_STACK_CODE);

int main(void)
{
    enum {
        PAGE = 4096,
        USED = 1024
    };
    char *previous = map_stack(PAGE);
    burn(MS);
    for (int round = 0; round < 50; round++) {
        char *stack = map_stack(PAGE);
        MUST(munmap(previous, PAGE) == 0);
        call_on_stack(5 * MS, burn, stack + USED, previous + USED - 64);
        previous = stack;
    }
    puts("every coroutine returned");
}
