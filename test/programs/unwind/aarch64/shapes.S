// The twins of ../x86_64/shapes.S, and shapes that only a link register allows.
.macro function name
    .text
    .p2align 4
    .globl \name
    .type \name, %function
\name:
    hint #34
.endm

.macro end name
    .size \name, . - \name
    .section .data.rel.ro
    .quad \name
    .text
.endm

.macro count_down
1:  subs x0, x0, #1
    b.gt 1b
.endm

    .section .data.rel.ro
    .p2align 3
    .globl shapes
shapes:

// Without tables.

function frameless
    count_down
    ret
end frameless

function saves_registers
    stp x29, x19, [sp, #-16]!
    stp d8, d9, [sp, #-208]!
    mov x29, #1
    fmov d8, x29
    umov w19, v8.s[0]
    count_down
    ldp d8, d9, [sp], #208
    ldp x29, x19, [sp], #16
    ret
end saves_registers

function signs_its_return
    hint #25
    stp x29, x30, [sp, #-64]!
    mov x29, sp
    mov x1, x0
    bl frameless
    mov x0, x1
    count_down
    ldp x29, x30, [sp], #64
    hint #29
    ret
end signs_its_return

function large_frame
    mov x12, #5040
    sub sp, sp, x12
    stp x29, x30, [sp]
    mov x29, sp
    mov x30, #0
    count_down
    ldp x29, x30, [sp]
    mov x12, #5040
    add sp, sp, x12
    ret
end large_frame

function realigned_by_slot
    mov x9, sp
    sub x10, x9, #128
    and sp, x10, #-64
    stp x9, x30, [sp, #112]
    mov x9, #0
    mov x30, #0
    count_down
    ldp x9, x30, [sp, #112]
    mov sp, x9
    ret
end realigned_by_slot

// As codecs do, it keeps its return address in another register while a private subroutine runs.
function returns_through_other_register
    mov x15, x30
    bl 2f
    ret x15
2:  count_down
    ret
end returns_through_other_register

function realigned_above_compiled_code
    stp x19, x30, [sp, #-16]!
    mov x19, sp
    and sp, x19, #-4096
    bl compiled_leaf
    mov sp, x19
    ldp x19, x30, [sp], #16
    ret
end realigned_above_compiled_code

function jumps_through_table
    str x29, [sp, #-32]!
    mov x29, #0
    count_down
    adr x1, 4f
    ldrsw x2, [x1, x29, lsl #2]
    add x2, x1, x2
    br x2
3:  hint #36
    ldr x29, [sp], #32
    ret
4:  .long 3b - 4b
end jumps_through_table

function ends_in_tail_call
    stp x29, x30, [sp, #-16]!
    mov x29, #0
    mov x1, x0
    count_down
    mov x0, x1
    ldp x29, x30, [sp], #16
    b compiled_leaf
end ends_in_tail_call

// Its locals are full of its callers' return addresses, and the link register holds a callee's.
function among_stale_addresses
    .rept 8
    stp x30, x30, [sp, #-16]!
    .endr
    bl frameless
    mov x0, #50
    count_down
    ldr x30, [sp, #120]
    add sp, sp, #128
    ret
end among_stale_addresses

// With tables.

function table_omits_pushes
    .cfi_startproc
    stp x29, x30, [sp, #-32]!
    mov x29, #0
    mov x1, x0
    bl frameless
    mov x0, x1
    count_down
    ldp x29, x30, [sp], #32
    ret
    .cfi_endproc
end table_omits_pushes

function frame_in_scratch_register
    .cfi_startproc
    mov x9, sp
    .cfi_def_cfa_register x9
    mov x10, x30
    .cfi_register x30, x10
    and sp, x9, #-128
    bl 6f
    mov sp, x9
    .cfi_def_cfa_register sp
    ret x10
    .cfi_endproc
6:  .cfi_startproc
    count_down
    ret
    .cfi_endproc
end frame_in_scratch_register

// Only libunwind reads this row. The frame is at [sp + 56], and the return address is signed. The
// operand 45 looks like the operation that says so.
function frame_by_slot_and_signed
    .cfi_startproc
    hint #25
    .cfi_negate_ra_state
    mov x9, sp
    .cfi_def_cfa_register x9
    sub x10, x9, #64
    and sp, x10, #-64
    str x9, [sp, #56]
    .cfi_escape 0x0f, 7, 0x8f, 45, 0x23, 11, 0x06, 0x96, 0x96
    mov x9, #0
    count_down
    ldr x9, [sp, #56]
    mov sp, x9
    .cfi_def_cfa sp, 0
    hint #29
    .cfi_negate_ra_state
    ret
    .cfi_endproc
end frame_by_slot_and_signed

    .section .data.rel.ro
    .quad 0

// void never_returns(long turns, void (*leave)(void)): only its start tells its frame.
function never_returns
    stp x29, x30, [sp, #-48]!
    mov x29, #0
    mov x30, #0
    count_down
    blr x1
    udf #0
    .size never_returns, . - never_returns

// void opaque(long turns): nothing tells its frame.
function opaque
    stp x29, x30, [sp, #-16]!
    mov x29, #0
    mov x30, #0
    sub sp, sp, x29
    count_down
    add sp, sp, x29
    ldp x29, x30, [sp], #16
    ret
    .size opaque, . - opaque

    .section .note.GNU-stack, "", %progbits
