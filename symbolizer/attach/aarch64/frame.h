// The stub returns through a signal frame, and keeps its own words where the siginfo would be.
// Assembly includes this too.
#ifndef ATTACH_AARCH64_FRAME_H
#define ATTACH_AARCH64_FRAME_H

#define FRAME_IS_PARKED 0
#define FRAME_PATIENCE 16
#define FRAME_NO_TIME 32
#define FRAME_INTERRUPTED_PC 48 // where the thread goes on if a handler ends its wait, or 0
#define FRAME_RESUMES 56        // that wait goes on by restart_syscall

#endif
