// The assembly of the hosts, which say what each does.
#ifndef AARCH64_ASSEMBLY_H
#define AARCH64_ASSEMBLY_H

#define WITH_FRAME_POINTER_CODE                \
    "stp x29, x30, [sp, #-32]!; mov x29, x3\n" \
    "1: subs x2, x2, #1; b.ne 1b\n"            \
    "blr x1; mov x0, x29; ldp x29, x30, [sp], #32; ret\n"

#define CALL_ON_STACK_CODE                                         \
    "stp x29, x30, [sp, #-32]!; str x19, [sp, #16]; mov x19, sp\n" \
    "mov sp, x2; mov x29, x3; blr x1\n"                            \
    "mov sp, x19; ldr x19, [sp, #16]; ldp x29, x30, [sp], #32; ret\n"

// It returns the four bytes that follow it.
#define SPIN_AND_CALL_CODE                                \
    "str x30, [sp, #-16]!; 1: subs x2, x2, #1; b.ne 1b\n" \
    "blr x1; ldr x30, [sp], #16; ldr w0, 2f; ret; 2:"

#define SPIN_FROM_FIRST_BYTE_CODE \
    COUNT_DOWN_CODE "str x30, [sp, #-16]!; mov x0, x2; blr x1; ldr x30, [sp], #16; ret\n"

#define SPIN_WITHOUT_STACK_CODE \
    "mov x2, sp; mov sp, x0; mov x0, #0x1000000\n" COUNT_DOWN_CODE "mov sp, x2; ret\n"

#define LYING_CODE(cfi)                                                        \
    "stp x19, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -8\n" \
    "mov x19, #0x7ff000000000\n" cfi "\n"                                      \
    "mov x2, #0x800000; 1: subs x2, x2, #1; b.ne 1b\n"                         \
    "mov x2, x0; mov x0, x1; blr x2; ldp x19, x30, [sp], #16; ret\n"
#define WILD_REGISTER "x19"
#define RETURN_COLUMN "x30"

static inline void add_by_illegal_instruction(int *general, int *vector)
{
    register int w0 __asm__("w0") = *general, w1 __asm__("w1");
    __asm__ volatile("fmov s7, %w0; udf #0; fmov %w1, s7" : "+r"(w0), "=r"(w1) : : "v7", "memory");
    *general = w0, *vector = w1;
}

static inline void emulate_additions(ucontext_t *context)
{
    context->uc_mcontext.pc += 4;
    context->uc_mcontext.regs[0] += 1;
    ((struct fpsimd_context *)context->uc_mcontext.__reserved)->vregs[7] += 2;
}

#endif
