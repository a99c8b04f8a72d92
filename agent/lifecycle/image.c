#include "lifecycle/image.h"

#include "control/control.h"
#include "interpreters/interpreters.h"
#include "lifecycle/namespaces.h"
#include "os/clock.h"
#include "store/ledger.h"
#include "store/process.h"

#include <sys/prctl.h>

enum {
    DEFAULT_BUFFER = 64 * 1024,
    DEFAULT_OVERWRITING_BUFFER = 4 * 1024 * 1024,
    DEFAULT_DEPTH = 255,
    // An interpreted call may take half a dozen native frames as well.
    DEFAULT_INTERPRETED_DEPTH = 1024,
};

void image_begin(uint64_t flags, const char *given_name)
{
    static char name[THREAD_NAME_SIZE];
    struct process_record *record = &process.record;
    if (given_name)
        memcpy(name, given_name, sizeof name - 1);
    else
        sys(prctl, PR_GET_NAME, name);
    record->parent_image = flags & PROCESS_FORKED ? process.image_id : 0;
    process.image_id = random_seed();
    if (flags & PROCESS_FORKED)
        record->pid_namespace = namespaces_of_pid();
    namespaces_align_clock();
    ledger_open(flags & PROCESS_FORKED, record);
    control_start(flags & PROCESS_FORKED);
    record->pid = (uint64_t)process.pid;
    record->parent_pid = (uint64_t)sys(getppid);
    record->uid = (uint64_t)sys(geteuid);
    record->flags = flags | PROCESS_KEEPS_BOOKS | (process_is_first() ? PROCESS_FIRST_OF_RUN : 0) |
                    (process.config.overwrite ? PROCESS_OVERWRITES : 0) |
                    (process_is_paused() ? PROCESS_STARTED_PAUSED : 0);
    record->timestamp = clock_now();
    record->realtime_ns = clock_read(CLOCK_REALTIME);
    record->name = bytes_of_text(name);
    control_announce(flags & PROCESS_FORKED);
}

void image_adopt_settings(void)
{
    struct config *config = &process.config;
    if (!config->buffer_size)
        config->buffer_size = config->overwrite ? DEFAULT_OVERWRITING_BUFFER : DEFAULT_BUFFER;
    if (!config->depth)
        config->depth = interpreters_are_loaded() ? DEFAULT_INTERPRETED_DEPTH : DEFAULT_DEPTH;
    process.tick_ns = clock_tick_ns();
    process.period_ns = config->frequency_hz ? SECOND / config->frequency_hz : process.tick_ns;
    process.record.events = config->events;
    process.record.tick_hz = (SECOND + process.tick_ns / 2) / process.tick_ns;
    process.record.requested_hz =
        config->frequency_hz ? config->frequency_hz : process.record.tick_hz;
    process.record.depth = config->depth;
    process.record.alloc_interval = config->alloc_interval;
}
