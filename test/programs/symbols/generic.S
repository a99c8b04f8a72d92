// Two instances of a generic function, with debug info as Zig writes it: one declaration has the
// name, and each instance a linkage name of its own.
    .text
    .globl main
main:
    xor %eax, %eax
    ret
.Lfirst:
"list.Of(u8).sum":
    inc %al
    ret
.Lsecond:
"list.Of(u64).sum":
    inc %rax
    ret
.Lend:

    .section .debug_abbrev
    .byte 1, 0x11, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x01, 0, 0             // the unit
    .byte 2, 0x2e, 0, 0x03, 0x08, 0, 0                                     // the declaration
    .byte 3, 0x2e, 0, 0x31, 0x13, 0x6e, 0x08, 0x11, 0x01, 0x12, 0x01, 0, 0 // an instance
    .byte 0

.macro instance name, start, end
    .byte 3
    .long .Ldeclaration - .Lunit
    .string "\name"
    .quad \start, \end
.endm

    .section .debug_info
.Lunit:
    .long .Lunit_end - .Lunit - 4
    .short 4
    .long .debug_abbrev
    .byte 8, 1
    .string "list.zig"
    .quad .Lfirst, .Lend
.Ldeclaration:
    .byte 2
    .string "sum"
    instance "list.Of(u8).sum", .Lfirst, .Lsecond
    instance "list.Of(u64).sum", .Lsecond, .Lend
    .byte 0
.Lunit_end:

    .section .note.GNU-stack, "", @progbits
