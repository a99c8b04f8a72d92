#include "output/courier.h"

#include "os/clock.h"
#include "os/syscall.h"
#include "output/rotation.h"
#include "store/process.h"

#include <poll.h>

#define GREETING_PATIENCE_NS SECOND
#define HURRIED_PATIENCE_NS (500 * MILLISECOND)
#define GLANCE_NS (10 * MILLISECOND)

enum {
    READING,
    WRITING,
    UP_CAPACITY = 1024 * 1024,
};

static struct {
    int up[2], down[2];
    bool (*is_hurried)(void);
    bool is_broken; // a parcel was cut short, so nothing may follow
    uint64_t control;
} line;

static uint64_t inode_of(int fd)
{
    struct stat status;
    sys_fstat(fd, &status);
    return status.st_ino;
}

int courier_open(struct attach_point *point, bool (*is_hurried)(void))
{
    memset(&line, 0, sizeof line);
    line.is_hurried = is_hurried;
    long error = sys(pipe2, line.up, O_NONBLOCK | O_CLOEXEC);
    error = error ? error : sys(pipe2, line.down, O_NONBLOCK | O_CLOEXEC);
    if (error)
        return (int)error;
    sys(fcntl, line.up[WRITING], F_SETPIPE_SZ, UP_CAPACITY);
    point->up_fd = line.up[WRITING];
    point->down_fd = line.down[READING];
    point->up_inode = inode_of(point->up_fd);
    point->down_inode = inode_of(point->down_fd);
    return 0;
}

static void wait_for(int fd, short event)
{
    struct timespec glance = timespec_of(GLANCE_NS);
    sys(ppoll, &((struct pollfd){fd, event, 0}), 1, &glance, 0, 0);
}

static bool receive(void *ret, size_t size, uint64_t deadline)
{
    for (size_t done = 0; done < size;) {
        long count = sys(read, line.down[READING], (char *)ret + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count != -EAGAIN || clock_now() > deadline || line.is_hurried())
            return false;
        else
            wait_for(line.down[READING], POLLIN);
    }
    return true;
}

// A copy that fails is found out when it is mapped.
static bool receive_file(int fd, uint64_t size)
{
    uint64_t deadline = clock_now() + GREETING_PATIENCE_NS;
    char block[4096];
    for (size_t step; (step = min_u64(size, sizeof block)); size -= step) {
        if (!receive(block, step, deadline))
            return false;
        sys(write, fd, block, step);
    }
    return true;
}

// Until `sampler` has opened the pipes, their far ends must stay open here.
bool courier_await_greeting(int *ret_unwinder)
{
    struct attach_greeting greeting = {0};
    *ret_unwinder = -1;
    if (!receive(&greeting, sizeof greeting, clock_now() + GREETING_PATIENCE_NS))
        return false;
    sys(close, line.up[READING]);
    sys(close, line.down[WRITING]);
    line.control = greeting.control;
    if (greeting.unwinder_size)
        *ret_unwinder = (int)sys(memfd_create, "libunwind", MFD_CLOEXEC);
    return receive_file(*ret_unwinder, greeting.unwinder_size);
}

bool courier_listen(void)
{
    long count;
    uint64_t word = 0;
    while ((count = sys(read, line.down[READING], &word, sizeof word)) == sizeof word)
        line.control = word;
    return count == -EAGAIN && !line.is_broken;
}

uint64_t courier_control_word(void)
{
    return line.control;
}

struct open_dump courier_dump(void)
{
    struct open_dump dump = {.fd = -1};
    if (process.config.rotate_ns)
        rotation_describe_period(&dump.header);
    dump.header.file_id = process.image_id + dump.header.sequence;
    return dump;
}

// `sampler` may have been stopped, and then this waits for as long as nobody waits for it.
static void send_up(const void *data, size_t size)
{
    uint64_t last_calm = clock_now();
    for (size_t done = 0; done < size && !line.is_broken;) {
        long count = sys(write, line.up[WRITING], (const char *)data + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count != -EAGAIN || clock_now() > last_calm + HURRIED_PATIENCE_NS)
            line.is_broken = true;
        else
            wait_for(line.up[WRITING], POLLOUT);
        last_calm = line.is_hurried() ? last_calm : clock_now();
    }
}

int courier_append(struct open_dump *dump, const uint8_t *data, size_t size)
{
    struct attach_parcel parcel = {dump->header.sequence, (uint32_t)size};
    send_up(&parcel, sizeof parcel);
    send_up(data, size);
    return line.is_broken ? -EPIPE : 0;
}
