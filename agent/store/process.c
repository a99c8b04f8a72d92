#include "store/process.h"

#include "os/lock.h"

static atomic_bool unwiped_flag;
static struct lock lock;
static THREAD_LOCAL unsigned lock_depth;

struct process process = {.is_active = &unwiped_flag};

bool process_is_ours(void)
{
    return process_is_active() && sys(getpid) == process.pid;
}

void process_set_active(bool active)
{
    atomic_bool *page = active && process.is_active == &unwiped_flag ? sys_map(1) : NULL;
    if (page) {
        sys(madvise, page, page_size, MADV_WIPEONFORK);
        process.is_active = page;
    }
    atomic_store(process.is_active, active);
}

void store_lock(void)
{
    if (lock_depth++ == 0)
        lock_acquire(&lock);
}

bool store_try_lock(void)
{
    if (lock_depth == 0 && !lock_try(&lock))
        return false;
    lock_depth++;
    return true;
}

void store_unlock(void)
{
    if (--lock_depth == 0)
        lock_release(&lock);
}

void store_lock_after_fork(void)
{
    lock_reset(&lock);
}
