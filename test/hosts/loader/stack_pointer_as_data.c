// Borrows the stack pointer as a general register in a hot loop, as some codecs do. A program
// that handles no signals is free to.
#include "burn.h"
#include "host.h"
#include FOR_CPU(assembly.h)

void spin_without_stack(uintptr_t value);
__asm__(".text\nspin_without_stack: .cfi_startproc\n" SPIN_WITHOUT_STACK_CODE ".cfi_endproc");

int main(void)
{
    static char data[16384];
    const uintptr_t values[] = {0,
                                1,
                                UINTPTR_MAX,
                                1ULL << 63,
                                (uintptr_t)map_stack(4096) - 8,
                                (uintptr_t)data + sizeof data};
    for (int i = 0; i < COUNT(values); i++)
        spin_without_stack(values[i]);
    for (int i = 0; i < COUNT(data); i++)
        CHECK(data[i] == 0, "its data was used as a stack");
    burn(250 * MS);
    puts("the loop finished");
}
