// See attach/stub.h. This is data here, and is copied into the other process.
// %rbp is the frame of cpu.c, and %r12 the size of the memory, whose address goes into %rbx.
#include "arch/transfer_room.h"
#include "attach/stub.h"

#include <sys/syscall.h>

#define FRAME_IS_PARKED 0
#define FRAME_MASK 8
#define FRAME_PATIENCE 16
#define FRAME_NO_TIME 32
#define FRAME_INTERRUPTED_PC 48
#define FRAME_REGISTERS 56
#define FRAME_RAX (FRAME_REGISTERS + 14 * 8)
#define FRAME_PC (FRAME_REGISTERS + 16 * 8)
#define RED_ZONE 128
// The matrix registers are large, and nothing that is called here uses them.
#define SAVED_COMPONENTS ~(3 << 17)
#define DEFAULT_MXCSR 0x1f80
#define TRAP_NS 3000000
#define EINTR 4
#define SIG_SETMASK 2

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

.macro argument index, register
    mov STUB_CALL_ARGUMENTS + 8 * \index(%r13), %rax
    mov (%rax), \register
.endm

.macro components
    mov $SAVED_COMPONENTS, %eax
    or $-1, %edx
.endm

// Unlike the other ways to sleep, this leaves the kernel's note of an interrupted sleep alone.
.macro ppoll timeout
    xor %edi, %edi
    xor %esi, %esi
    lea \timeout(%rbp), %rdx
    mov $8, %r8d
    mov $SYS_ppoll, %eax
    syscall
.endm

    .section .rodata
    .p2align 3
label stub_start
    syscall
    mov %rax, %rbx
    test %rax, %rax
    js 4f
    mov STUB_FIRST_CALL(%rbx), %r13
    test %r13, %r13
    jz 3f
    lea (%rbx,%r12), %rsp
    components
    xsave64 STUB_SAVED_STATE(%rbx)
    fninit
    movl $DEFAULT_MXCSR, 8(%rbx)
    ldmxcsr 8(%rbx)
1:  argument 0, %rdi
    argument 1, %rsi
    argument 2, %rdx
    argument 3, %rcx
    argument 4, %r8
    argument 5, %r9
    mov (%r13), %r11
    xor %eax, %eax
    notrack call *(%r11)
    mov %rax, STUB_CALL_RESULT(%r13)
    and STUB_CALL_MASK(%r13), %rax
    cmp STUB_CALL_EXPECTED(%r13), %rax
    mov STUB_CALL_OTHERWISE(%r13), %rax
    cmove STUB_CALL_IF_EXPECTED(%r13), %rax
    mov %rax, %r13
    test %rax, %rax
    jnz 1b
    components
    xrstor64 STUB_SAVED_STATE(%rbx)
    mov %rbp, %rsp
label stub_park
    movb $1, FRAME_IS_PARKED(%rbp)
    xor %r10d, %r10d
    ppoll FRAME_PATIENCE
label stub_unmap
3:  mov %rbx, %rdi
    mov %r12, %rsi
    mov $SYS_munmap, %eax
    syscall
    // A handler that runs now must end the thread's own wait, as it would have.
4:  lea FRAME_MASK(%rbp), %r10
    ppoll FRAME_NO_TIME
    mov FRAME_INTERRUPTED_PC(%rbp), %rcx
    cmp $-EINTR, %rax
    jne 5f
    jrcxz 5f
    mov %rax, FRAME_RAX(%rbp)
    mov %rcx, FRAME_PC(%rbp)
5:  mov $SIG_SETMASK, %edi
    mov %r10, %rsi
    xor %edx, %edx
    mov %r8, %r10
    mov $SYS_rt_sigprocmask, %eax
    syscall
    lea FRAME_REGISTERS(%rbp), %rsp
.irp register, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax
    pop %\register
.endr
    popfq
    ret $RED_ZONE

// After a call, all but the result and what the callee keeps is free to use.
label stub_trap
    push stub_return_address(%rip)
    push %rax
    push $TRAP_NS
    push $0
    xor %edi, %edi
    xor %esi, %esi
    mov %rsp, %rdx
    xor %r10d, %r10d
    mov $SYS_ppoll, %eax
    syscall
label stub_trap_wake
    add $16, %rsp
    pop %rax
    ret

// Like the system call that it stands for, it changes only %rax, %rcx and %r11.
label stub_transfer
    syscall
label stub_transfer_done
    pop %rcx
    test %rax, %rax
    jle 1f
    add %rax, %rcx
1:  mov %rcx, %rax
    pop %rdi
    pop %rsi
    pop %rdx
    popfq
    ret $(RED_ZONE + TRANSFER_ROOM)

    .p2align 3
label stub_return_address
    .quad 0
label stub_end

    .section .note.GNU-stack, "", @progbits
