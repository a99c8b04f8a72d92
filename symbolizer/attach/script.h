// The calls that the stub makes: it loads the agent unless that is there, and calls it. They make
// no sleep that can be interrupted, reach no cancellation point, and leave errno and dlerror()
// alone.
#ifndef ATTACH_SCRIPT_H
#define ATTACH_SCRIPT_H

#include "attach/agent_file.h"
#include "attach/target.h"
#include "config/attach.h"

enum {
    COMPLAINT_SIZE = 512
};

struct script_plan {
    const struct target *target;
    const struct agent_file *file;
    const struct attach_request *request;
    uint64_t thread_pointer;
};

struct script_outcome {
    bool had_lock, has_called;
    long answer; // of ATTACH_FUNCTION
    uint64_t attach_point;
    char complaint[COMPLAINT_SIZE]; // of the loader
};

// What the stub must map for it.
uint64_t script_memory_size(const struct agent_file *file);
// Fills that memory, and its first word last. NULL if that failed, and then the stub calls nothing.
struct script *script_write(const struct script_plan *plan, uint64_t memory);
struct script_outcome script_read_outcome(const struct script *script);
void script_destroy(struct script *script);

#endif
