#include "os/parcel.h"

#include "os/syscall.h"

#include <string.h>
#include <sys/socket.h>

union rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

enum direction {
    SEND,
    RECEIVE,
};

static long transfer(enum direction direction, int socket, union rights *rights, int flags)
{
    char byte = 0;
    struct iovec body = {&byte, 1};
    struct msghdr message = {.msg_iov = &body,
                             .msg_iovlen = 1,
                             .msg_control = rights,
                             .msg_controllen = rights ? sizeof *rights : 0};
    return direction == SEND ? sys(sendmsg, socket, &message, flags | MSG_DONTWAIT)
                             : sys(recvmsg, socket, &message, flags | MSG_DONTWAIT);
}

int parcel_wrap(int fd)
{
    int ends[2] = {-1, -1};
    union rights rights = {.bytes = {0}};
    rights.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
    long result = sys(socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends);
    if (result < 0)
        return (int)result;
    result = transfer(SEND, ends[0], &rights, 0);
    sys(close, ends[0]);
    if (result < 0)
        sys(close, ends[1]);
    return result < 0 ? (int)result : ends[1];
}

int parcel_open(int parcel)
{
    int fd = -EBADF;
    union rights rights = {.bytes = {0}};
    long result = transfer(RECEIVE, parcel, &rights, MSG_PEEK | MSG_CMSG_CLOEXEC);
    if (rights.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&rights.header), sizeof fd);
    return result < 0 ? (int)result : fd;
}

void parcel_empty(int parcel)
{
    transfer(RECEIVE, parcel, NULL, 0);
}
