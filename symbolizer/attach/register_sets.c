#include "attach/register_sets.h"

#include <sys/ptrace.h>
#include <sys/uio.h>

size_t register_set_read(pid_t tid, unsigned type, void *ret, size_t size)
{
    struct iovec set = {ret, size};
    return ptrace(PTRACE_GETREGSET, tid, (long)type, &set) == 0 ? set.iov_len : 0;
}

bool register_set_write(pid_t tid, unsigned type, const void *data, size_t size)
{
    return ptrace(PTRACE_SETREGSET, tid, (long)type, &(struct iovec){(void *)data, size}) == 0;
}
