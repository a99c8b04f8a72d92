// Functions without sizes or unwind information, each followed by code that has no symbol, as GHC
// lays it out. The section .probes lists addresses in them, then addresses outside them.
#define FUNCTION(name) .globl name; .type name, @function; name:
#define PROBE(subsection) 9: .pushsection .probes, subsection, "a"; .quad 9b; .popsection
#define OWN PROBE(0)
#define FOREIGN PROBE(1)
    .text

FUNCTION(returns)
    movabs $0xc3c3c3c3c3c3c3c3, %rax
    vpaddd %zmm1, %zmm2, %zmm3
    vpshufd $0xc3, %ymm1, %ymm2
    call main
    OWN
    ret
    FOREIGN
    dec %rdi
    ret

FUNCTION(jumps_away)
    endbr64
    OWN
    jmp returns
    FOREIGN
    dec %rdi
    jmp *(%rbp)

FUNCTION(returns_early)
    test %rdi, %rdi
    jnz 1f
    ret
    .byte 0x06, 0xff, 0xff // data
1:  dec %rdi
    OWN
    jnz 1b
    ret
    FOREIGN
    ret

FUNCTION(has_labels)
    jmp condition
1:  dec %rdi
    OWN
    jz 2f
condition:
    test %rdi, %rdi
    jnz 1b
    ret
2:  OWN
    ret

FUNCTION(switches)
    lea 2f(%rip), %rdx
    movslq (%rdx, %rdi, 4), %rax
    add %rdx, %rax
    jmp *%rax
1:  OWN
    ret
2:  .long 1b - 2b

FUNCTION(calls_on)
    mov %rsi, %rax
    OWN
    jmp *%rax
    FOREIGN
    ret

FUNCTION(main)
    call 1f
    OWN
    ud2
1:  FOREIGN
    ret

    .section .note.GNU-stack, "", @progbits
