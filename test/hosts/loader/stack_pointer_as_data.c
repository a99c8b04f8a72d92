// Borrows the stack pointer as a general register in a hot loop, as some codecs do. A program
// that handles no signals is free to.
#include "burn.h"
#include "host.h"

void spin_without_stack(uintptr_t value);
__asm__(".text\n"
        "spin_without_stack: .cfi_startproc\n"
        "  mov %rsp, %rdx; mov %rdi, %rsp; mov $20000000, %ecx\n"
        "1: dec %ecx; jnz 1b\n"
        "  mov %rdx, %rsp; ret; .cfi_endproc\n");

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
