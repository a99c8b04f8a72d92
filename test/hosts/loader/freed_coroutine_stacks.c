// Switches in assembly to stacks with no room for a signal frame, whose frame pointer leads to
// the one before, which it has since unmapped.
#include "burn.h"
#include "host.h"

void call_on_stack(long usec, void (*function)(long), char *top, char *frame_pointer);
__asm__(".text\n"
        "call_on_stack: push %rbp; push %rbx; mov %rsp, %rbx\n"
        "  mov %rdx, %rsp; mov %rcx, %rbp; call *%rsi\n"
        "  mov %rbx, %rsp; pop %rbx; pop %rbp; ret\n");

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
