// Describes a recording: its run, processes, modules and health. `profile` is any one built from
// it.
#ifndef INSPECT_INFO_H
#define INSPECT_INFO_H

#include "health/assess.h"
#include "health/outcome.h"
#include "recording/settings.h"

void info_print(struct recording *recording, const struct profile *profile, FILE *out);
void info_write_json(struct recording *recording, const struct profile *profile, FILE *out);

// What the two forms share.

struct module_summary {
    const struct symbol_module *module;
    enum module_status status;
    uint64_t self_weight;
};

struct module_summaries {
    struct module_summary *items;
    size_t count, capacity;
};

// Every binary that was recorded, and other code that has samples; the heaviest first.
struct module_summaries info_modules(struct recording *recording, const struct profile *profile);
// What the kernel charged a process while it was sampled, and its samples.
struct event_total info_process_total(const struct catalog *catalog, size_t process);
// "posix", "perf", "posix,perf" or "".
const char *info_timers(const struct catalog *catalog);

static inline bool info_lists_event(const struct recording *recording, enum profile_event event)
{
    return !profile_events[event].is_derived && recording_has_event(recording, event);
}

#endif
