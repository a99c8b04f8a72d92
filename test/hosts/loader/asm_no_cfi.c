// Hand-written assembly without CFI keeps arbitrary data in the frame pointer while it spins and
// calls burn. It must not crash and the register must be preserved.
#include "burn.h"
#include "host.h"
#include FOR_CPU(assembly.h)

enum {
    ROUNDS = 10,
    SPINS = 4000000
};

uintptr_t with_frame_pointer(long usec, void (*callback)(long), long spins, uintptr_t value);

__asm__(".pushsection .text\n"
        ".type with_frame_pointer, @function\n"
        "with_frame_pointer:\n" WITH_FRAME_POINTER_CODE
        ".size with_frame_pointer, . - with_frame_pointer\n"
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
            CHECK(with_frame_pointer(5 * MS, burn, SPINS, values[i]) == values[i],
                  "value %d was not preserved", i);
    puts("the frame pointer was preserved");
}
