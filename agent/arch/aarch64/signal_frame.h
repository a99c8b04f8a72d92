// The kernel's signal frame on 64-bit ARM, as offsets from its start. Assembly includes this too.
//
// No instruction can go to an address while it keeps every register, so code that must leave all as
// it was builds such a frame and returns through it.
#ifndef ARCH_AARCH64_SIGNAL_FRAME_H
#define ARCH_AARCH64_SIGNAL_FRAME_H

#include "../transfer_room.h"

#define SIGNAL_FRAME_CONTEXT 128
#define SIGNAL_FRAME_MASK 168
#define SIGNAL_FRAME_X(number) (312 + 8 * (number))
#define SIGNAL_FRAME_SP SIGNAL_FRAME_X(31)
#define SIGNAL_FRAME_PC SIGNAL_FRAME_X(32)
#define SIGNAL_FRAME_RECORDS 592
// With the record of the plain vector registers, and an empty one that ends the list.
#define SIGNAL_FRAME_LEAST_SIZE (SIGNAL_FRAME_RECORDS + 528 + 16)
// As the kernel makes it, with room for more records. Large ones go beyond that.
#define SIGNAL_FRAME_USUAL_SIZE (SIGNAL_FRAME_RECORDS + 4096)
#define SIGNAL_FRAME_LARGEST_SIZE 0x40000

// A resumed transfer has the bytes moved so far, then its room, then the frame to return through.
#define TRANSFER_ROOM_OFFSET 16
#define TRANSFER_SIGNAL_FRAME (TRANSFER_ROOM_OFFSET + TRANSFER_ROOM)
#define TRANSFER_FRAME_SIZE (TRANSFER_SIGNAL_FRAME + SIGNAL_FRAME_LEAST_SIZE)

#ifdef __ASSEMBLER__
// clang-format off
#include <sys/syscall.h>

// Debuggers and libgcc know a signal frame by exactly these two instructions.
.macro return_from_signal
    mov x8, #SYS_rt_sigreturn
    svc #0
.endm

// Follows the system call of a resumed transfer: returns the sum, with the mask that is in force.
.macro end_transfer
    ldr x1, [sp]
    bic x0, x0, x0, asr #63
    add x0, x0, x1
    str x0, [sp, #TRANSFER_SIGNAL_FRAME + SIGNAL_FRAME_X(0)]
    mov x0, #0
    mov x1, #0
    add x2, sp, #TRANSFER_SIGNAL_FRAME + SIGNAL_FRAME_MASK
    mov x3, #8
    mov x8, #SYS_rt_sigprocmask
    svc #0
    add sp, sp, #TRANSFER_SIGNAL_FRAME
.endm
// clang-format on
#endif

#endif
