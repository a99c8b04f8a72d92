// Machine code with labels, for dumps that a test writes. It is never run.
#include <stdlib.h>

long counter;
void helper(void);

__attribute__((noinline)) void helper(void)
{
    __asm__ volatile("in_helper: nop");
}

// The rare path jumps backward too, but is no loop. The last instruction before `after_new` is
// newer than some disassemblers.
__asm__(".text\n"
        ".globl kernel\n"
        ".type kernel, @function\n"
        "kernel: .cfi_startproc\n"
        "    test %rdi, %rdi\n"
        "    je rare\n"
        "outer: mov $8, %ecx\n"
        "inner: divq %rsi\n"
        "after_division: dec %ecx\n"
        "inner_end: jne inner\n"
        "    call helper\n"
        "after_helper: call *%rbx\n"
        "after_pointer: call abort@PLT\n"
        "    incq counter(%rip)\n"
        "    dec %rdi\n"
        "outer_end: jne outer\n"
        "way_out: ret\n"
        "rare: .byte 0xc4, 0xe2, 0x78, 0x49, 0xc0\n"
        "after_new: xor %eax, %eax\n"
        "    jmp way_out\n"
        "    .cfi_endproc\n"
        ".size kernel, . - kernel\n");

int main(void)
{
    return 0;
}
