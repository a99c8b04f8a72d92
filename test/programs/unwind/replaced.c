// Runs generated code that has a frame record, and then, at the same addresses, code that has none.
#include "host.h"

#include <time.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

typedef void code_fn(long turns);

FRAME static void call_generated(code_fn *code, clock_t until)
{
    while (clock() < until)
        code(1000000);
}

FRAME static void second_phase(code_fn *code)
{
    call_generated(code, 300000);
}

int main(void)
{
    // push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
    static const uint8_t framed[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                     0xcf, 0x75, 0xfb, 0x5d, 0xc3};
    static const uint8_t bare[] = {0x90, 0x90, 0x90, 0x90, 0x48, 0xff,
                                   0xcf, 0x75, 0xfb, 0x90, 0xc3};
    char *page = map_stack(4096), *code = page + 256;
    MUST(mprotect(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    call_generated((code_fn *)memcpy(code, framed, sizeof framed), 150000);
    second_phase((code_fn *)memcpy(code, bare, sizeof bare));
}
