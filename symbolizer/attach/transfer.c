#include "attach/transfer.h"

#include "attach/procfs.h"
#include "attach/stub.h"
#include "attach/stub_install.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum {
    NONE = -1,
    MEMORY_DEVICES = 1,
    DEVICE_ZERO = 5,
    DEVICE_RANDOM = 8,
    DEVICE_URANDOM = 9,
};

static struct stat file_of(pid_t tid, uint64_t fd)
{
    char name[32];
    struct stat status = {0};
    snprintf(name, sizeof name, "fd/%d", (int)fd);
    stat(procfs_path(tid, name).text, &status);
    return status;
}

// Which argument is the buffer, with its size in the next, if the call waits until all is moved.
// One that does not wait fails at the second go, and then the first result stands.
static int buffer_argument(const struct tracee *tracee)
{
    const struct cpu_registers *registers = &tracee->registers;
    uint64_t fd = cpu_call_argument(registers, 0), flags = cpu_call_argument(registers, 3);
    switch (cpu_call_number(registers)) {
    case SYS_getrandom:
        return 0;
    case SYS_sendto:
        return 1;
    case SYS_write:
        return S_ISREG(file_of(tracee->tid, fd).st_mode) ? NONE : 1;
    case SYS_recvfrom:
        return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL ? 1 : NONE;
    case SYS_read: {
        struct stat file = file_of(tracee->tid, fd);
        unsigned device = minor(file.st_rdev);
        bool is_endless =
            device == DEVICE_ZERO || device == DEVICE_RANDOM || device == DEVICE_URANDOM;
        return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES && is_endless ? 1
                                                                                            : NONE;
    }
    default:
        return NONE;
    }
}

void transfer_resume(struct tracee *tracee, uint64_t stub)
{
    struct cpu_registers registers = tracee->registers;
    long moved = cpu_call_result(&registers);
    int buffer = moved > 0 ? buffer_argument(tracee) : NONE;
    if (buffer == NONE || (uint64_t)moved >= cpu_call_argument(&registers, (unsigned)buffer + 1))
        return;
    // If this is the rest already, a frame of its own would pile up at each stop.
    bool is_rest = cpu_pc(&registers) == stub_label(stub, stub_transfer_done);
    uint64_t earlier = is_rest ? remote_word(tracee->tid, cpu_sp(&registers)) : 0;
    struct cpu_frame frame = is_rest ? (struct cpu_frame){cpu_sp(&registers), sizeof earlier, {0}}
                                     : cpu_plan_transfer_frame(&registers);
    frame.words[0] = earlier + (uint64_t)moved;
    cpu_enter_transfer(&registers, stub_label(stub, stub_transfer), &frame, (unsigned)buffer);
    if (stub_install(tracee, stub) &&
        remote_write(tracee->tid, frame.address, frame.words, frame.size))
        tracee_set_registers(tracee, &registers);
}
