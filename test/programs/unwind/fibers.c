// Computes on a stack of its own, which it begins in the way that its argument names.
#include "burn.h"
#include "host.h"

enum {
    STACK_SIZE = 1 << 16
};

void enter(void *top, void (*entry)(void));
void trampoline(void);
void finish(void);
__asm__(".pushsection .text\n"
        "enter: mov %rdi, %rsp\nmov %rsi, %rbx\nret\n"
        "trampoline: call *%rbx\nud2\n"
        ".fill 8, 1, 0x90\n"
        "finish: ud2\n"
        ".popsection");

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
    top[-1] = strcmp(way, "finisher") == 0 ? (uintptr_t)finish
              : strcmp(way, "poison") == 0 ? 0xdeaddeaddeaddead
              : strcmp(way, "data") == 0   ? (uintptr_t)(nowhere + 32)
                                           : 0;
    top -= strcmp(way, "trampoline") == 0 ? 3 : 2;
    *top = (uintptr_t)(strcmp(way, "trampoline") == 0 ? trampoline : entry);
    enter(top, entry);
}
