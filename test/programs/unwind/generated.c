// Generates a function that calls another, both without frame pointers. With an argument, their
// frames have a computed size, so that reading them tells nothing.
#include "host.h"

#include <time.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static const unsigned char code[] = {
    0x48, 0x83, 0xec, 0x08,       // outer: sub $8, %rsp
    0xe8, 0x0a, 0x00, 0x00, 0x00, // call inner
    0x48, 0x83, 0xc4, 0x08,       // add $8, %rsp
    0x90, 0x90, 0x90,             // room
    0xc3, 0xcc, 0xcc,             // ret
    0x56,                         // inner: push %rsi
    0x48, 0xff, 0xcf, 0x75, 0xfb, // 1: dec %rdi; jnz 1b
    0x90, 0x90, 0x90,             // room
    0x5e, 0xc3,                   // pop %rsi; ret
};

FRAME static void call_generated(void (*outer)(long, long))
{
    while (clock() < 300000)
        outer(1000000, 0);
}

int main(int argc, char **argv)
{
    static const unsigned char add_rsi_to_rsp[] = {0x48, 0x01, 0xf4};
    unsigned char *page = map_stack(4096);
    memcpy(page + 64, code, sizeof code);
    for (unsigned char *room; argc > 1 && (room = memmem(page, 4096, "\x90\x90\x90", 3));)
        memcpy(room, add_rsi_to_rsp, sizeof add_rsi_to_rsp);
    MUST(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    call_generated((void (*)(long, long))(page + 64));
    return 0;
}
