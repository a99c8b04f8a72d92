// Where a recording goes: into one sink, or with %p in the name into one for each process. What the
// user is warned of goes there too, so that reports repeat it.
#ifndef ATTACH_OUTPUT_H
#define ATTACH_OUTPUT_H

#include "attach/sink.h"
#include "base/array.h"
#include "base/intern.h"

#include <sys/types.h>

struct run_output {
    const char *name;
    const struct config *config;
    struct dump_header header;
    uint64_t first_sequence;
    // The rest is private.
    struct interner paths;
    ARRAY(struct sink *) sinks; // in the same order
    struct interner causes;
    ARRAY(char *) unwritten;
};

// Begins the run now, but makes no file. To be closed even after a failure.
bool run_output_plan(struct run_output *ret, const char *name, const struct config *config,
                     pid_t first_pid, struct error *err);
// NULL on failure.
struct sink *run_output_sink(struct run_output *output, pid_t pid, struct error *err);
// Only the first with each `cause` is given.
void run_output_warn(struct run_output *output, const char *cause, const char *format, ...)
    PRINTF_LIKE(3);
// False if a file has been deleted or emptied.
bool run_output_check(const struct run_output *output, struct error *err);
void run_output_close(struct run_output *output);

static inline bool run_output_exists(const struct run_output *output)
{
    return output->sinks.count;
}

#endif
