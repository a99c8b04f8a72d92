// Defines functions of libc itself, as shells, sandboxes and test doubles do. They are not
// reentrant, and must be called by nobody else while it computes.
#include "burn.h"
#include "host.h"
#include <sys/syscall.h>

static volatile sig_atomic_t computing;

static void refuse_reentry(const char *name)
{
    if (computing) {
        computing = false;
        CHECK(false, "%s was called", name);
    }
}

ssize_t write(int fd, const void *data, size_t size)
{
    refuse_reentry(__func__);
    return syscall(SYS_write, fd, data, size);
}

int close(int fd)
{
    refuse_reentry(__func__);
    return (int)syscall(SYS_close, fd);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    refuse_reentry(__func__);
    return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

// A frozen clock, as libfaketime gives.
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock == CLOCK_THREAD_CPUTIME_ID)
        return (int)syscall(SYS_clock_gettime, clock, now);
    refuse_reentry(__func__);
    *now = (struct timespec){0, 0};
    return 0;
}

// Like a shell's, these know nothing until main has set up its variables.
char *getenv(const char *name)
{
    return NULL;
}

int setenv(const char *name, const char *value, int overwrite)
{
    return 0;
}

int main(void)
{
    computing = true;
    burn(250 * MS);
    computing = false;
    puts("nobody called them");
}
