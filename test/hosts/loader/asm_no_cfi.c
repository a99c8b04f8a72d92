// Hand-written x86-64 assembly without CFI keeps arbitrary data in %rbp while
// it spins and calls burn. It must not crash and the register must be
// preserved.
#include "burn.h"
#include "host.h"

enum {
    ROUNDS = 10,
    SPINS = 4000000
};

uintptr_t with_rbp(long usec, void (*callback)(long), long spins, uintptr_t value);

__asm__(".pushsection .text\n"
        ".type with_rbp, @function\n"
        "with_rbp:\n"
        "  push %rbp\n"
        "  push %rcx\n"
        "  push %rcx\n"
        "  mov %rcx, %rbp\n"
        "1:dec %rdx\n"
        "  jnz 1b\n"
        "  call *%rsi\n"
        "  mov %rbp, %rax\n"
        "  add $16, %rsp\n"
        "  pop %rbp\n"
        "  ret\n"
        ".size with_rbp, . - with_rbp\n"
        ".popsection\n");

int main(void)
{
    uintptr_t cycle[2] = {(uintptr_t)cycle, (uintptr_t)main};
    const uintptr_t readable = (uintptr_t)map_stack(4096);
    const uintptr_t values[] = {
        1,                    // unmapped
        0xdeadbeefdeadbeef,   // not a canonical address
        readable - 4096,      // mapped but inaccessible
        readable - 4,         // straddles the start of readable memory
        (uintptr_t)cycle,     // looks like a frame that is its own caller
        (uintptr_t)cycle + 3, // on the stack but misaligned
    };
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < COUNT(values); i++)
            CHECK(with_rbp(5 * MS, burn, SPINS, values[i]) == values[i],
                  "rbp value %d was not preserved", i);
    puts("rbp preserved");
}
