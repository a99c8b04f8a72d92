// Spins and calls burn in assembly whose unwind information lies: the frame is said to be far
// away, at a null pointer, at a wild register, or to be its own caller.
#include "burn.h"
#include "host.h"
#include FOR_CPU(assembly.h)

#define LIAR(name, cfi)                         \
    void name(void (*callee)(long), long usec); \
    __asm__(".text\n" #name ": .cfi_startproc\n" LYING_CODE(cfi) ".cfi_endproc")

LIAR(far_away, ".cfi_def_cfa_offset 0x40000000");
LIAR(below_the_stack, ".cfi_def_cfa_offset -0x1000000");
LIAR(wild_register, ".cfi_def_cfa " WILD_REGISTER ", 8");
// DW_CFA_def_cfa_expression: DW_OP_lit0, DW_OP_deref
LIAR(null_pointer, ".cfi_escape 0x0f, 2, 0x30, 0x06");
LIAR(own_caller, ".cfi_def_cfa_offset 0; .cfi_same_value " RETURN_COLUMN);
LIAR(false_signal_frame, ".cfi_signal_frame");

int main(void)
{
    void (*const liars[])(void (*)(long), long) = {
        far_away, below_the_stack, wild_register, null_pointer, own_caller, false_signal_frame};
    for (int round = 0; round < 3 * COUNT(liars); round++)
        liars[round % COUNT(liars)](burn, 14 * MS);
    puts("every function returned");
}
