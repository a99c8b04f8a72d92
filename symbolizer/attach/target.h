// The libraries of the process that is to be attached to, and the places in glibc that loading the
// agent needs. Read while the process runs.
#ifndef ATTACH_TARGET_H
#define ATTACH_TARGET_H

#include "attach/library.h"

#include <pthread.h>

struct target {
    pid_t pid, tid;                  // the process, and a thread through which it is read
    ARRAY(struct library) libraries; // the program first
    const struct library *loader, *libc;
    uint64_t vdso;
    uint64_t attach_point; // of an agent that is there already, or 0
    uint64_t attach_function;
    bool has_agent;
    bool has_own_malloc; // in the program itself, where nothing tells it from other code
    uint64_t load_lock, list_lock;
    uint64_t spare_code;
    // Of the thread's descriptor.
    uint32_t descriptor_size, tid_offset;
    // Private: random bytes that the kernel gives each program.
    uint64_t birthmark_address, birthmark;
};

enum target_fit {
    TARGET_FITS,
    TARGET_IS_NOT_READY, // it is starting, or its loader is changing the list
    TARGET_IS_UNFIT,
};

// `why` is set unless it fits. To be freed in any case.
enum target_fit target_read(struct target *ret, pid_t pid, struct error *why);
void target_free(struct target *target);
// False once the process has executed another program.
bool target_is_unchanged(const struct target *target);
// NULL for an address outside them all.
const struct library *target_library_at(const struct target *target, uint64_t address);
// Free, if it cannot be read.
pthread_mutex_t target_read_lock(const struct target *target, uint64_t address);

#endif
