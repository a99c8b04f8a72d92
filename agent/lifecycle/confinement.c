#include "lifecycle/confinement.h"

#include "lifecycle/namespaces.h"
#include "os/descriptors.h"
#include "os/peek.h"
#include "os/shelter.h"
#include "output/dump_file.h"
#include "store/process.h"
#include "timer/perf_timer.h"

static void align_clock(void *unused)
{
    (void)unused;
    namespaces_align_clock();
}

void lifecycle_after_setns(void)
{
    if (process_is_ours())
        shelter_run(align_clock, NULL);
}

static void secure_dump(void *unused)
{
    (void)unused;
    store_lock();
    dump_file_secure();
    store_unlock();
}

void lifecycle_before_confinement(void)
{
    if (!descriptors_are_shared() && process_is_ours())
        shelter_run(secure_dump, NULL);
}

void lifecycle_before_limit(pid_t pid, int resource, const void *limit)
{
    struct rlimit wanted;
    if (resource == RLIMIT_SIGPENDING && (!pid || pid == process.pid) && process_is_ours() &&
        peek((uintptr_t)limit, &wanted, sizeof wanted))
        perf_timer_heed_limit(wanted.rlim_cur);
}
