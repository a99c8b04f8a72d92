// The bytes that a resumed transfer has on the stack, below the red zone, for a list of the buffers
// that are left: see symbolizer/attach/transfer.h. Assembly includes this too.
#ifndef ARCH_TRANSFER_ROOM_H
#define ARCH_TRANSFER_ROOM_H

#define TRANSFER_ROOM 1024

#endif
