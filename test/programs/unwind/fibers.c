// Computes on a stack of its own, which it begins in the way that its argument names.
#include "burn.h"
#include "host.h"
#include FOR_CPU(code.h)

enum {
    STACK_SIZE = 1 << 16
};

// Goes to `start` on that stack, as if it had been called from `bottom`.
void enter(void *top, void (*entry)(void), void (*start)(void), uintptr_t bottom);
// Hidden, as a local label has no entry of its own in ARM's table of addresses.
__attribute__((visibility("hidden"))) void trampoline(void), finish(void);
__asm__(".pushsection .text\n" FIBER_CODE ".popsection");

static void entry(void)
{
    burn(200 * MS);
    exit(0);
}

int main(int argc, char **argv)
{
    static uintptr_t nowhere[64];
    uintptr_t *top = (uintptr_t *)map_stack(STACK_SIZE) + STACK_SIZE / sizeof *top;
    const char *way = argv[argc - 1];
    uintptr_t bottom = strcmp(way, "finisher") == 0 ? (uintptr_t)finish
                       : strcmp(way, "poison") == 0 ? 0xdeaddeaddeaddead
                       : strcmp(way, "data") == 0   ? (uintptr_t)(nowhere + 32)
                                                    : 0;
    enter(top, entry, strcmp(way, "trampoline") == 0 ? trampoline : entry, bottom);
}
