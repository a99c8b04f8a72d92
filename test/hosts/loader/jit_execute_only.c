// Runs generated code that starts at the first byte of its mapping and, where the CPU has
// protection keys, cannot be read.
#include "burn.h"
#include "host.h"

int main(void)
{
    // 1: dec %rdi; jnz 1b; push %rax; mov %rdx, %rdi; call *%rsi; pop %rax; ret
    static const uint8_t code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0x50, 0x48,
                                   0x89, 0xd7, 0xff, 0xd6, 0x58, 0xc3};
    char *page = map_stack(4096);
    memcpy(page, code, sizeof code);
    MUST(mprotect(page, 4096, PROT_EXEC) == 0);
    for (int round = 0; round < 10; round++)
        ((void (*)(long, void (*)(long), long))page)(10000000, burn, 25 * MS);
    puts("the generated code returned");
}
