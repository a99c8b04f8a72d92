// The assembly of the hosts, which say what each does.
#ifndef X86_64_ASSEMBLY_H
#define X86_64_ASSEMBLY_H

#define WITH_FRAME_POINTER_CODE                         \
    "push %rbp; push %rcx; push %rcx; mov %rcx, %rbp\n" \
    "1: dec %rdx; jnz 1b\n"                             \
    "call *%rsi; mov %rbp, %rax; add $16, %rsp; pop %rbp; ret\n"

#define CALL_ON_STACK_CODE                         \
    "push %rbp; push %rbx; mov %rsp, %rbx\n"       \
    "mov %rdx, %rsp; mov %rcx, %rbp; call *%rsi\n" \
    "mov %rbx, %rsp; pop %rbx; pop %rbp; ret\n"

// It returns the four bytes that follow it.
#define SPIN_AND_CALL_CODE             \
    "push %rdx; 1: dec %rdx; jnz 1b\n" \
    "call *%rsi; pop %rdx; mov 2f(%rip), %eax; ret; 2:"

#define SPIN_FROM_FIRST_BYTE_CODE \
    COUNT_DOWN_CODE "push %rax; mov %rdx, %rdi; call *%rsi; pop %rax; ret\n"

#define SPIN_WITHOUT_STACK_CODE                             \
    "mov %rsp, %rdx; mov %rdi, %rsp; mov $20000000, %ecx\n" \
    "1: dec %ecx; jnz 1b\n"                                 \
    "mov %rdx, %rsp; ret\n"

#define LYING_CODE(cfi)                                  \
    "push %rbx; movabs $0x7ff0dead0000, %rbx\n" cfi "\n" \
    "mov $10000000, %ecx; 1: dec %ecx; jnz 1b\n"         \
    "mov %rdi, %rax; mov %rsi, %rdi; call *%rax; pop %rbx; ret\n"
#define WILD_REGISTER "%rbx"
#define RETURN_COLUMN "%rip"

// Copies *general to a vector register, and reads both back after the instruction.
static inline void add_by_illegal_instruction(int *general, int *vector)
{
    int first = *general, second;
    __asm__ volatile("movd %0, %%xmm7; ud2; movd %%xmm7, %1"
                     : "+a"(first), "=d"(second)
                     :
                     : "xmm7", "memory");
    *general = first, *vector = second;
}

static inline void emulate_additions(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_RIP] += 2;
    context->uc_mcontext.gregs[REG_RAX] += 1;
    context->uc_mcontext.fpregs->_xmm[7].element[0] += 2;
}

#endif
