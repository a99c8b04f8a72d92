// See attach/stub.h. This is data here, and is copied into the other process.
// x19 is the frame of cpu.c, and x20 the size of the memory, whose address goes into x21.
#include "arch/aarch64/signal_frame.h"
#include "attach/aarch64/frame.h"
#include "attach/stub.h"

#define TRAP_NS (3 << 20)
#define EINTR 4
#define SIG_SETMASK 2

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

.macro system_call number
    mov x8, #\number
    svc #0
.endm

// Unlike the other ways to sleep, this leaves the kernel's note of an interrupted sleep alone.
.macro ppoll
    mov x0, #0
    mov x1, #0
    mov x4, #8
    system_call SYS_ppoll
.endm

    .section .rodata
    .p2align 3
label stub_start
    svc #0
    mov x21, x0
    tbnz x0, #63, 4f
    ldr x22, [x21, #STUB_FIRST_CALL]
    cbz x22, 3f
    add sp, x21, x20
    msr fpcr, xzr
1:
.irp index, 0, 1, 2, 3, 4, 5
    ldr x\index, [x22, #STUB_CALL_ARGUMENTS + 8 * \index]
    ldr x\index, [x\index]
.endr
    ldr x9, [x22]
    ldr x9, [x9]
    blr x9
    str x0, [x22, #STUB_CALL_RESULT]
    ldp x1, x2, [x22, #STUB_CALL_MASK]
    ldp x3, x4, [x22, #STUB_CALL_IF_EXPECTED]
    and x0, x0, x1
    cmp x0, x2
    csel x22, x3, x4, eq
    cbnz x22, 1b
    mov sp, x19
label stub_park
    str x19, [x19, #FRAME_IS_PARKED]
    add x2, x19, #FRAME_PATIENCE
    mov x3, #0
    ppoll
label stub_unmap
3:  mov x0, x21
    mov x1, x20
    system_call SYS_munmap
4:  mov x8, #SYS_gettid
label stub_idle_call
    svc #0
    // A handler that runs now must end the thread's own wait, as it would have.
    add x2, x19, #FRAME_NO_TIME
    add x3, x19, #SIGNAL_FRAME_MASK
    ppoll
    ldp x21, x22, [x19, #FRAME_INTERRUPTED_PC]
    cbz x21, 6f
    cmn x0, #EINTR
    b.eq 5f
    cbz x22, 6f
    // Returning through the frame would drop the note, so the sleep is finished here.
    mov x0, #SIG_SETMASK
    mov x1, x3
    mov x2, #0
    mov x3, x4
    system_call SYS_rt_sigprocmask
    system_call SYS_restart_syscall
5:  str x0, [x19, #SIGNAL_FRAME_X(0)]
    str x21, [x19, #SIGNAL_FRAME_PC]
6:  return_from_signal

// After a call, all but the result and what the callee keeps is free to use.
label stub_trap
    ldr x30, 7f
    stp x0, x30, [sp, #-16]!
    mov x0, #TRAP_NS
    stp xzr, x0, [sp, #-16]!
    mov x2, sp
    mov x3, #0
    ppoll
label stub_trap_wake
    ldr x0, [sp, #16]
    add sp, sp, #32
    ret

label stub_transfer
    svc #0
label stub_transfer_done
    end_transfer
    b 6b

    .p2align 3
label stub_return_address
7:  .quad 0
label stub_end

    .section .note.GNU-stack, "", %progbits
