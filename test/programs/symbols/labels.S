// Functions without sizes, whose labels stay in the symbol table as assemblers leave them.
    .text
    .globl main
    .type main, @function
main:
    call private
    xor %eax, %eax
    ret

// NASM puts the function's name before each label. Only a computed jump reaches the last one.
    .p2align 4
    .globl dotted
dotted:
    inc %rdi
dotted.loop:
    dec %rdi
    jnz dotted.loop
    jmp *%rsi
dotted.case:
    ret

    .p2align 4
    .globl plain
    .type plain, @function
plain:
    mov %rdi, %rax
plain_loop:
    dec %rax
    js plain_exit
    jnz plain_loop
    ret
    .p2align 4
plain_exit:
    xor %eax, %eax
    ret

// A static function, which looks just like a label.
    .p2align 4
private:
    mov $1, %eax
private_loop:
    dec %eax
    jnz private_loop
    ret

    .p2align 4
    .globl tabled
tabled:
    .cfi_startproc
    jmp *%rdi
tabled_loop:
    ret
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
