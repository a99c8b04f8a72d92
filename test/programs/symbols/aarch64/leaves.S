// The twin of ../leaves.S.
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name
    .text

FUNCTION(frameless)
    nop
in_frameless:
    subs x0, x0, #1
    b.ne in_frameless
    ret
END(frameless)

FUNCTION(framed)
    hint #25
    stp x29, x30, [sp, #-16]!
    mov x29, sp
in_framed:
    ldp x29, x30, [sp], #16
    hint #29
    ret
END(framed)

FUNCTION(jumps_to_frameless)
    b frameless
END(jumps_to_frameless)

FUNCTION(caller)
    stp x29, x30, [sp, #-16]!
    mov x29, sp
    bl frameless
after_direct:
    bl framed
after_framed:
    bl jumps_to_frameless
after_tail:
    blr x0
after_register:
    .inst 0xd63f081f // blraaz x0
after_memory:
    bl getpid
after_plt:
    mov x0, #0
not_after_a_call:
    ldp x29, x30, [sp], #16
    ret
END(caller)

FUNCTION(grandparent)
    bl caller
after_caller:
    ret
END(grandparent)

    .section .note.GNU-stack, "", %progbits
