// Code without unwind information. Labels that start with "after" are return addresses.
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name
    .text

// void frameless(long turns)
FUNCTION(frameless)
    nop
in_frameless:
    dec %rdi
    jnz in_frameless
    ret
END(frameless)

FUNCTION(framed)
    push %rbp
    mov %rsp, %rbp
in_framed:
    pop %rbp
    ret
END(framed)

FUNCTION(jumps_to_frameless)
    jmp frameless
END(jumps_to_frameless)

FUNCTION(caller)
    push %rbp
    mov %rsp, %rbp
    call frameless
after_direct:
    call framed
after_framed:
    call jumps_to_frameless
after_tail:
    call *%rax
after_register:
    call *0x100(%rax, %rbx, 8)
after_memory:
    call getpid@PLT
after_plt:
    xor %eax, %eax
    xor %eax, %eax
    xor %eax, %eax
    xor %eax, %eax
not_after_a_call:
    pop %rbp
    ret
END(caller)

FUNCTION(grandparent)
    call caller
after_caller:
    ret
END(grandparent)

// An assembler's function need not have a size.
    .globl sizeless
sizeless:
    nop
    nop
    ret

    .section .note.GNU-stack, "", @progbits
