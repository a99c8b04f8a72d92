// Assembly of the shapes that codecs, BLAS and crypto libraries have. Each is void f(long turns).
.macro function name
    .text
    .p2align 4
    .globl \name
    .type \name, @function
\name:
.endm

.macro end name
    .size \name, . - \name
    .section .data.rel.ro
    .quad \name
    .text
.endm

.macro count_down
1:  dec %rdi
    jg 1b
.endm

    .section .data.rel.ro
    .globl shapes
shapes:

// Without tables.

function frameless
    count_down
    ret
end frameless

function saves_registers
    push %rbp
    push %rbx
    sub $200, %rsp
    mov $1, %ebp
    movq %rbp, %xmm4
    pmovmskb %xmm4, %ebx
    count_down
    add $200, %rsp
    pop %rbx
    pop %rbp
    ret
end saves_registers

function realigned_by_slot
    push %rbp
    mov %rsp, %rax
    and $-64, %rsp
    sub $128, %rsp
    mov %rax, 120(%rsp)
    xor %ebp, %ebp
    xor %eax, %eax
    count_down
    mov 120(%rsp), %rsp
    pop %rbp
    ret
end realigned_by_slot

// Its private subroutine keeps a register that the ABI would let it change, and changes one that the
// ABI would have it keep.
function realigned_by_register
    push %rbp
    mov %rsp, %r11
    sub %rdi, %rsp
    and $-32, %rsp
    call 2f
    mov %r11, %rsp
    pop %rbp
    ret
2:  xor %ebp, %ebp
    count_down
    ret
end realigned_by_register

function realigned_above_compiled_code
    push %rbx
    mov %rsp, %rbx
    and $-4096, %rsp
    call compiled_leaf
    mov %rbx, %rsp
    pop %rbx
    ret
end realigned_above_compiled_code

function jumps_through_table
    push %rbp
    sub $24, %rsp
    xor %ebp, %ebp
    count_down
    lea 4f(%rip), %rax
    movslq (%rax, %rbp, 4), %rcx
    add %rax, %rcx
    jmp *%rcx
3:  add $24, %rsp
    pop %rbp
    ret
4:  .long 3b - 4b
end jumps_through_table

function jumps_to_second_pass
    push %rbp
    lea 5f(%rip), %rbp
    count_down
    jmp *%rbp
    ud2
5:  pop %rbp
    ret
end jumps_to_second_pass

function ends_in_tail_call
    push %rbp
    xor %ebp, %ebp
    mov %rdi, %rsi
    count_down
    mov %rsi, %rdi
    pop %rbp
    jmp compiled_leaf
end ends_in_tail_call

// Its locals are full of its own callees' return addresses, and of its callers'.
function among_stale_addresses
    push %rbp
    mov $16, %ebp
    mov 8(%rsp), %rax
    .rept 16
    push %rax
    .endr
    call frameless
    sub $8, %rsp
    mov $50, %edi
    count_down
    add $136, %rsp
    pop %rbp
    ret
end among_stale_addresses

// With tables.

function table_omits_pushes
    .cfi_startproc
    push %rbp
    xor %ebp, %ebp
    push %rbp
    push %rsp
    count_down
    add $16, %rsp
    pop %rbp
    ret
    .cfi_endproc
end table_omits_pushes

function frame_in_scratch_register
    .cfi_startproc
    mov %rsp, %rax
    .cfi_def_cfa_register %rax
    and $-128, %rsp
    call 6f
    mov %rax, %rsp
    .cfi_def_cfa_register %rsp
    ret
    .cfi_endproc
6:  .cfi_startproc
    count_down
    ret
    .cfi_endproc
end frame_in_scratch_register

// The frame is at [rsp + rsi * 8] + 8.
function frame_by_indexed_slot
    .cfi_startproc
    mov %rsp, %rax
    .cfi_def_cfa_register %rax
    and $-64, %rsp
    sub $64, %rsp
    mov $3, %esi
    mov %rax, (%rsp, %rsi, 8)
    .cfi_escape 0x0f, 10, 0x77, 0, 0x74, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 8
    xor %eax, %eax
    count_down
    mov (%rsp, %rsi, 8), %rsp
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
end frame_by_indexed_slot

// The frame is at (rsp | 15) + 17, as the stack pointer may have either of two values.
function frame_by_aligning
    .cfi_startproc
    push %rax
    .cfi_adjust_cfa_offset 8
    push %rax
    .cfi_escape 0x0f, 6, 0x77, 0, 0x3f, 0x21, 0x23, 17
    count_down
    push %rax
    pop %rax
    pop %rax
    .cfi_def_cfa %rsp, 16
    pop %rax
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
end frame_by_aligning

    .section .data.rel.ro
    .quad 0

// void never_returns(long turns, void (*leave)(void)): only its start tells its frame.
function never_returns
    push %rbp
    mov %rsp, %rax
    and $-32, %rsp
    push %rax
    push %rsi
    xor %ebp, %ebp
    count_down
    call *(%rsp)
    ud2
    .size never_returns, . - never_returns

// void opaque(long turns): nothing tells its frame.
function opaque
    push %rbp
    xor %ebp, %ebp
    sub %rbp, %rsp
    count_down
    add %rbp, %rsp
    pop %rbp
    ret
    .size opaque, . - opaque

    .section .note.GNU-stack, "", @progbits
