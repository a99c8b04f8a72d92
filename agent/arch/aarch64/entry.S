// The stack switches and signal entries that arch.h declares.
#include "signal_frame.h"

#define FUTEX_WAIT 0

.macro function name
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
.endm

.macro end name
    .size \name, . - \name
.endm

.macro landing_pad
    hint #34
.endm

.macro push_record size
    stp x29, x30, [sp, #-\size]!
    .cfi_def_cfa_offset \size
    .cfi_offset x29, -\size
    .cfi_offset x30, 8 - \size
.endm

.macro pop_record size
    ldp x29, x30, [sp], #\size
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
.endm

    .text

function arch_call_on_stack
    .cfi_startproc
    landing_pad
    push_record 16
    mov x29, sp
    .cfi_def_cfa_register x29
    mov x3, x0
    mov x0, x1
    mov sp, x2
    blr x3
    mov sp, x29
    pop_record 16
    ret
    .cfi_endproc
end arch_call_on_stack

function arch_clone_and_wait
    .cfi_startproc
    landing_pad
    sub sp, sp, #16
    .cfi_def_cfa_offset 16
    mov x9, x1
    mov x10, x2
    mov x1, sp
    mov x4, sp // the word that the kernel clears when the child ends
    mov w2, #1
    str w2, [x4]
    mov x8, #SYS_clone
    svc #0
    cbz x0, 3f
    tbnz x0, #63, 2f
    mov x9, x0
    mov x1, #FUTEX_WAIT
    mov x3, #0
    mov x8, #SYS_futex
1:  mov x0, sp
    svc #0
    ldar w0, [x4]
    cbnz w0, 1b
    mov x0, x9
2:  add sp, sp, #16
    .cfi_def_cfa_offset 0
    ret
3:  .cfi_undefined x30
    mov x0, x10
    blr x9
    dmb ish // the kernel's store to that word releases nothing
    mov x0, #0
    mov x8, #SYS_exit
    svc #0
    .cfi_endproc
end arch_clone_and_wait

// Entered with the frame of signal_frame.h.
function arch_finish_transfer
    .cfi_startproc
    .cfi_def_cfa_offset TRANSFER_FRAME_SIZE
    .cfi_offset x29, SIGNAL_FRAME_X(29) - SIGNAL_FRAME_LEAST_SIZE
    .cfi_offset x30, SIGNAL_FRAME_PC - SIGNAL_FRAME_LEAST_SIZE
    svc #0
    end_transfer
    .cfi_endproc
    return_from_signal
end arch_finish_transfer

// Only the kernel enters it with a frame record above a context that holds the same two words.
function arch_relay
    .cfi_startproc
    landing_pad
    mov x3, #0
    mov x4, sp
    sub x5, x29, x4
    mov x6, #SIGNAL_FRAME_USUAL_SIZE
    cmp x5, x6
    mov x6, #SIGNAL_FRAME_LARGEST_SIZE
    ccmp x5, x6, #2, hs
    b.hs 1f
    ldp x5, x6, [x29]
    ldr x7, [x4, #SIGNAL_FRAME_X(29)]
    ldr x8, [x4, #SIGNAL_FRAME_X(30)]
    cmp x5, x7
    ccmp x6, x8, #0, eq
    add x4, x4, #SIGNAL_FRAME_CONTEXT
    csel x3, x4, xzr, eq
1:  push_record 48
    mov x29, sp
    stp x0, x1, [sp, #16]
    str x2, [sp, #32]
    mov x1, x3
    adrp x4, arch_relay_hook
    ldr x4, [x4, :lo12:arch_relay_hook]
    blr x4
    mov x16, x0
    mov x4, x1
    ldp x0, x1, [sp, #16]
    ldr x2, [sp, #32]
    pop_record 48
    add x1, x1, x4
    add x2, x2, x4
    add x29, x29, x4
    add sp, sp, x4
    br x16
    .cfi_endproc
end arch_relay

// No unwind information may cover what follows, or the instruction before.
    nop

// Entered with a signal frame at the stack pointer, and returns through that.
function arch_repeat_call
    svc #0
    return_from_signal
end arch_repeat_call

    nop
function arch_signal_return
    return_from_signal
end arch_signal_return

    .bss
    .globl arch_relay_hook
    .hidden arch_relay_hook
    .type arch_relay_hook, %object
    .p2align 3
arch_relay_hook:
    .zero 8
    .size arch_relay_hook, 8

// One object without this note would turn BTI off for the whole library.
    .section .note.gnu.property, "a"
    .p2align 3
    .word 4, 16, 5 // NT_GNU_PROPERTY_TYPE_0
    .asciz "GNU"
    .word 0xc0000000, 4, 1, 0 // GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI

    .section .note.GNU-stack, "", %progbits
