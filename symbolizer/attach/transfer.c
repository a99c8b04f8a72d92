#include "attach/transfer.h"

#include "arch/transfer_room.h"
#include "attach/procfs.h"
#include "attach/stub.h"
#include "attach/stub_install.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

enum {
    MEMORY_DEVICES = 1,
    DEVICE_ZERO = 5,
    DEVICE_RANDOM = 8,
    DEVICE_URANDOM = 9,
};

// The rest of a call, as it is made again.
struct rest {
    uint64_t arguments[CPU_TRANSFER_ARGUMENTS];
    struct room {
        struct msghdr message;
        struct iovec parts[(TRANSFER_ROOM - sizeof(struct msghdr)) / sizeof(struct iovec)];
    } room;
};

static struct procfs_path path_of(pid_t tid, uint64_t fd)
{
    char name[32];
    snprintf(name, sizeof name, "fd/%d", (int)fd);
    return procfs_path(tid, name);
}

static struct stat file_of(pid_t tid, uint64_t fd)
{
    struct stat status = {0};
    stat(path_of(tid, fd).text, &status);
    return status;
}

// On any other socket, a short result is a whole message.
static bool waits_for_all(pid_t tid, uint64_t fd, uint64_t flags)
{
    char protocol[32] = "";
    getxattr(path_of(tid, fd).text, "system.sockprotoname", protocol, sizeof protocol - 1);
    return (flags & (MSG_WAITALL | MSG_PEEK | MSG_ERRQUEUE)) == MSG_WAITALL &&
           (strstr(protocol, "TCP") || strstr(protocol, "STREAM"));
}

static bool is_endless(struct stat file)
{
    unsigned device = minor(file.st_rdev);
    return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES &&
           (device == DEVICE_ZERO || device == DEVICE_RANDOM || device == DEVICE_URANDOM);
}

// Takes a buffer and its size.
static bool skip_in_buffer(uint64_t buffer[2], uint64_t moved)
{
    bool has_rest = moved < buffer[1];
    buffer[0] += moved;
    buffer[1] -= moved;
    return has_rest;
}

// Copies what is left of a list, as far as it fits the room. Returns the number of parts.
static size_t skip_in_list(pid_t tid, uint64_t list, uint64_t count, uint64_t moved,
                           struct room *room)
{
    struct iovec parts[IOV_MAX];
    size_t kept = 0;
    if (count > IOV_MAX || !remote_read(tid, list, parts, count * sizeof *parts))
        return 0;
    for (size_t i = 0; i < count && kept < COUNT_OF(room->parts); i++) {
        uint64_t done = moved < parts[i].iov_len ? moved : parts[i].iov_len;
        moved -= done;
        if (done < parts[i].iov_len)
            room->parts[kept++] = (struct iovec){(void *)((uintptr_t)parts[i].iov_base + done),
                                                 parts[i].iov_len - done};
    }
    return kept;
}

// Its address and its control data went with the first part.
static bool skip_in_message(pid_t tid, uint64_t moved, uint64_t room_address, struct rest *rest)
{
    struct msghdr message;
    if (!remote_read(tid, rest->arguments[1], &message, sizeof message))
        return false;
    size_t count =
        skip_in_list(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, moved, &rest->room);
    rest->room.message =
        (struct msghdr){.msg_iov = (void *)(uintptr_t)(room_address + offsetof(struct room, parts)),
                        .msg_iovlen = count};
    rest->arguments[1] = room_address;
    return count;
}

// False unless the call waits until all is moved, and has not got so far. One that does not wait
// fails at the second go, and then the first result stands.
static bool find_rest(const struct tracee *tracee, uint64_t moved, uint64_t room_address,
                      struct rest *rest)
{
    const struct cpu_registers *registers = &tracee->registers;
    uint64_t *a = rest->arguments;
    pid_t tid = tracee->tid;
    for (unsigned i = 0; i < CPU_TRANSFER_ARGUMENTS; i++)
        a[i] = cpu_call_argument(registers, i);
    switch (cpu_call_number(registers)) {
    case SYS_getrandom:
        return skip_in_buffer(a, moved);
    case SYS_sendto:
        return skip_in_buffer(a + 1, moved);
    case SYS_write:
        return skip_in_buffer(a + 1, moved) && !S_ISREG(file_of(tid, a[0]).st_mode);
    case SYS_recvfrom:
        return skip_in_buffer(a + 1, moved) &&
               waits_for_all(tid, a[0], cpu_call_argument(registers, 3));
    case SYS_read:
        return skip_in_buffer(a + 1, moved) && is_endless(file_of(tid, a[0]));
    case SYS_writev:
        a[2] = skip_in_list(tid, a[1], a[2], moved, &rest->room);
        a[1] = room_address + offsetof(struct room, parts);
        return a[2] && !S_ISREG(file_of(tid, a[0]).st_mode);
    case SYS_sendmsg:
        return skip_in_message(tid, moved, room_address, rest);
    case SYS_recvmsg:
        return waits_for_all(tid, a[0], a[2]) && skip_in_message(tid, moved, room_address, rest);
    default:
        return false;
    }
}

void transfer_resume(struct tracee *tracee, uint64_t stub)
{
    struct cpu_registers registers = tracee->registers;
    long moved = cpu_call_result(&registers);
    // If this is the rest already, a frame of its own would pile up at each stop.
    bool is_rest = cpu_pc(&registers) == stub_label(stub, stub_transfer_done);
    uint64_t earlier = is_rest ? remote_word(tracee->tid, cpu_sp(&registers)) : 0;
    struct cpu_frame frame = is_rest ? (struct cpu_frame){cpu_sp(&registers), sizeof earlier, {0}}
                                     : cpu_plan_transfer_frame(&registers);
    uint64_t room_address = frame.address + cpu_facts.transfer_room;
    struct rest rest = {0};
    // A signal for the program would have cut the call short in any case.
    if (moved <= 0 || registers.is_in_odd_mode ||
        !find_rest(tracee, (uint64_t)moved, room_address, &rest) ||
        procfs_status(tracee->tid).due_signals)
        return;
    frame.words[0] = earlier + (uint64_t)moved;
    cpu_enter_transfer(&registers, stub_label(stub, stub_transfer), &frame, rest.arguments);
    if (stub_install(tracee, stub) &&
        remote_write(tracee->tid, frame.address, frame.words, frame.size) &&
        remote_write(tracee->tid, room_address, &rest.room, sizeof rest.room))
        tracee_set_registers(tracee, &registers);
}
