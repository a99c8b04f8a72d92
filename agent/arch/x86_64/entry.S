// The stack switches and signal entries that arch.h declares.
#include "../transfer_room.h"

#include <cet.h>
#include <sys/syscall.h>

#define FUTEX_WAIT 0

.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    _CET_ENDBR
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

    .text

function arch_call_on_stack
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsp
    call *%rax
    leave
    .cfi_def_cfa %rsp, 8
    ret
end arch_call_on_stack

function arch_clone_and_wait
    mov %rsi, %r9
    lea -264(%rsp), %rsi // 16-byte aligned, and clear of the red zone
    lea -8(%rsp), %r10   // the word that the kernel clears when the child ends
    movl $1, (%r10)
    mov $SYS_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    js 3f
    mov %rax, %r9
    mov %r10, %rdi
    mov $FUTEX_WAIT, %esi
    mov $1, %edx
    xor %r10d, %r10d
2:  mov $SYS_futex, %eax
    syscall
    cmpl $0, (%rdi)
    jne 2b
    mov %r9, %rax
3:  ret
1:  .cfi_undefined %rip
    mov %rdx, %rdi
    call *%r9
    xor %edi, %edi
    mov $SYS_exit, %eax
    syscall
end arch_clone_and_wait

// Entered with rsi, rax and the address to go on at below the red zone. Like the system call before,
// it changes only rcx and r11.
function arch_repeat_call
    .cfi_def_cfa_offset 152
    .cfi_offset %rip, -136
    syscall
    pop %rsi
    .cfi_adjust_cfa_offset -8
    pop %rax
    .cfi_adjust_cfa_offset -8
    pop %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rcx
    lea 128(%rsp), %rsp
    .cfi_adjust_cfa_offset -128
    notrack jmp *%rcx
end arch_repeat_call

// Entered with the bytes moved so far, rdi, rsi, rdx, the flags and the address to go on at below the
// red zone and the room.
function arch_finish_transfer
    .cfi_def_cfa_offset 176 + TRANSFER_ROOM
    .cfi_offset %rip, -136 - TRANSFER_ROOM
    syscall
    mov (%rsp), %rcx
    test %rax, %rax
    jle 1f
    add %rax, %rcx
1:  mov %rcx, %rax
    mov 8(%rsp), %rdi
    mov 16(%rsp), %rsi
    mov 24(%rsp), %rdx
    lea 32(%rsp), %rsp
    .cfi_adjust_cfa_offset -32
    popfq
    .cfi_adjust_cfa_offset -8
    ret $(128 + TRANSFER_ROOM)
end arch_finish_transfer

function arch_relay
    push %rdi
    .cfi_adjust_cfa_offset 8
    push %rsi
    .cfi_adjust_cfa_offset 8
    push %rdx
    .cfi_adjust_cfa_offset 8
    // Only the kernel passes a context that sits right above the return address.
    lea 32(%rsp), %rsi
    cmp %rsi, %rdx
    je 1f
    xor %esi, %esi
1:  call *arch_relay_hook(%rip)
    mov %rax, %r11
    mov %rdx, %rcx
    pop %rdx
    .cfi_adjust_cfa_offset -8
    pop %rsi
    .cfi_adjust_cfa_offset -8
    pop %rdi
    .cfi_adjust_cfa_offset -8
    add %rcx, %rsi
    add %rcx, %rdx
    add %rcx, %rsp
    xor %eax, %eax
    jmp *%r11
end arch_relay

// Debuggers and libgcc know a signal frame by exactly these two instructions, provided that no
// unwind information covers them or the byte before.
    nop
    .globl arch_signal_return
    .hidden arch_signal_return
    .type arch_signal_return, @function
arch_signal_return:
    mov $SYS_rt_sigreturn, %rax
    syscall
    .size arch_signal_return, . - arch_signal_return

    .bss
    .globl arch_relay_hook
    .hidden arch_relay_hook
    .type arch_relay_hook, @object
    .p2align 3
arch_relay_hook:
    .zero 8
    .size arch_relay_hook, 8

    .section .note.GNU-stack, "", @progbits
