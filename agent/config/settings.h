// The agent's settings. One table drives the environment variables, the flags of `sampler record`,
// its help and the reference in docs/. Normal context only; allocates nothing.
#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SETTINGS_PREFIX "SAMPLER_"
// Set by a run's first process, so that its descendants join the run.
#define RUN_VARIABLE "SAMPLER_RUN"
// The `sampler` command exports this symbol. The agent stays idle there unless SAMPLER_SELF is on.
#define IDLE_SYMBOL "sampler_agent_stays_idle"
// Off by default, but `sampler record` turns it on.
#define RUNTIME_OPTIONS_VARIABLE "SAMPLER_RUNTIME_OPTIONS"
#define FLUSH_AT_EXIT UINT64_MAX

enum timer_choice {
    TIMER_AUTO,
    TIMER_POSIX,
    TIMER_PERF,
};

enum writer_choice {
    WRITER_INLINE,
    WRITER_THREAD,
};

enum log_level {
    LOG_OFF,
    LOG_WARN,
    LOG_DEBUG,
};

struct config {
    const char *output;    // points into the text that was parsed
    uint64_t events;       // 1 << enum sample_event
    uint64_t frequency_hz; // 0: the kernel's tick
    uint64_t timer;        // enum timer_choice
    uint64_t depth;        // 0: chosen by whether the host has an interpreter
    uint64_t buffer_size;  // 0: chosen by `overwrite`
    uint64_t flush_ns;     // or FLUSH_AT_EXIT
    uint64_t writer;       // enum writer_choice
    uint64_t overwrite, follow;
    uint64_t alloc_interval;
    uint64_t paused, delay_ns, duration_ns;
    uint64_t rotate_ns, keep;
    uint64_t log; // enum log_level
    uint64_t runtime_options, self;
};

struct setting {
    const char *variable;
    const char *flag; // of `sampler record`, without the dashes
    char short_flag;  // or 0
    // The value's name in help. NULL for a switch, whose flag takes no value: --FLAG, --no-FLAG.
    const char *value_name;
    const char *fallback; // the default, as text for the parser; NULL leaves the field 0
    const char *help;
    const char *accepted;                           // completes "expected ..."
    bool (*parse)(const char *text, uint64_t *ret); // NULL for the path, which is taken as it is
    uint64_t min, max;
    size_t offset;
};

// Ends with a row whose variable is NULL.
extern const struct setting settings[];

void config_init(struct config *config);
// False, with the config unchanged, for a value that is not accepted. A blank value changes
// nothing.
bool setting_apply(const struct setting *setting, const char *text, struct config *config);
// The setting that `name` is, or is a slip of the keyboard away from; else NULL.
const struct setting *setting_nearest(const char *name, size_t length);

#endif
