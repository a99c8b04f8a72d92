// Decides whether a stopped thread may call dlopen() from where it stands. That allocates and takes
// the loader's locks, so the thread must not be in the middle of either, nor in a signal handler,
// which may have interrupted them. Whatever is not known to be safe is not.
#ifndef ATTACH_SAFE_POINT_H
#define ATTACH_SAFE_POINT_H

#include "attach/procfs.h"
#include "attach/target.h"
#include "attach/tracee.h"

// From the least to the most telling.
enum hazard {
    HAZARD_NONE,
    HAZARD_FOREIGN_THREAD,
    HAZARD_MODE,
    HAZARD_SEQUENCE,
    HAZARD_FULL_STACK,
    HAZARD_LIBC,
    HAZARD_ALLOCATOR,
    HAZARD_OWN_MALLOC,
    HAZARD_HANDLER,
    HAZARD_ENDING,
    HAZARD_LOADER,
    HAZARD_COUNT,
};

// `target` must outlive it.
struct judge *judge_create(const struct target *target);
void judge_destroy(struct judge *judge);
// `status` has been read since the stop.
enum hazard judge_thread(struct judge *judge, struct tracee *tracee,
                         const struct task_status *status);
// For a thread that holds the loader's lock: where on its stack the address lies to which dlopen()
// or dlclose() will return. Else 0.
uint64_t judge_find_way_out_of_loader(struct judge *judge, const struct tracee *tracee,
                                      pid_t inner_id);
// Completes "its threads were ...".
const char *hazard_text(enum hazard hazard);

#endif
