#include "config/settings.h"

#include "config/values.h"
#include "format/sample.h"

#include <string.h>

#define MILLISECOND 1000000ULL
#define LONGEST_TIME (MILLISECOND * 1000 * 86400 * 3650)
#define FIELD(name) offsetof(struct config, name)
#define SWITCH "1 or 0 (yes/no, on/off, true/false)", parse_switch, 0, 1

#define KEYWORD(id, name, source, ...) {name, 1 << EVENT_##source},
#define FIRST_NAME(id, name, ...) name
#define NEXT_NAME(id, name, ...) "," name
#define NO_NAME(...)
#define ANY_EVENT "any of " PROFILE_EVENTS(FIRST_NAME, NEXT_NAME, NO_NAME)

static bool parse_events(const char *text, uint64_t *ret)
{
    static const struct keyword events[] = {PROFILE_EVENTS(KEYWORD, KEYWORD, KEYWORD){0}};
    if (!parse_keyword_list(text, events, ret))
        return false;
    *ret = events_with_companions(*ret);
    return true;
}

static bool parse_timer(const char *text, uint64_t *ret)
{
    static const struct keyword timers[] = {
        {"auto", TIMER_AUTO}, {"posix", TIMER_POSIX}, {"perf", TIMER_PERF}, {0}};
    return parse_keyword(text, timers, ret);
}

static bool parse_flush(const char *text, uint64_t *ret)
{
    static const struct keyword never[] = {{"exit", FLUSH_AT_EXIT}, {0}};
    return parse_keyword(text, never, ret) || parse_duration(text, ret);
}

static bool parse_writer(const char *text, uint64_t *ret)
{
    static const struct keyword writers[] = {
        {"inline", WRITER_INLINE}, {"thread", WRITER_THREAD}, {0}};
    return parse_keyword(text, writers, ret);
}

static bool parse_log(const char *text, uint64_t *ret)
{
    static const struct keyword levels[] = {
        {"off", LOG_OFF}, {"warn", LOG_WARN}, {"warning", LOG_WARN}, {"debug", LOG_DEBUG}, {0}};
    return parse_keyword(text, levels, ret) || parse_switch(text, ret);
}

const struct setting settings[] = {
    {"SAMPLER_OUTPUT", "output", 'o', "FILE", "sampler.data",
     "The run's dump; %p in the name gives one file per process", "a path", NULL, 0, 0,
     FIELD(output)},
    {"SAMPLER_EVENTS", "events", 'e', "LIST", "cpu", "What to record: " ANY_EVENT, ANY_EVENT,
     parse_events, 1, UINT64_MAX, FIELD(events)},
    {"SAMPLER_FREQUENCY", "frequency", 'F', "HZ", NULL,
     "Samples per second per thread; by default the kernel's tick",
     "1 to 20000 Hz, such as 999 or 1khz", parse_hertz, 1, 20000, FIELD(frequency_hz)},
    {"SAMPLER_TIMER", "timer", 0, "KIND", "auto",
     "posix, perf, or auto: perf for a rate above the tick, and for periodic work",
     "auto, posix or perf", parse_timer, 0, UINT64_MAX, FIELD(timer)},
    {"SAMPLER_DEPTH", "depth", 0, "N", NULL,
     "Innermost frames kept of each stack; by default 255, or 1024 with Python", "1 to 4096",
     parse_count, 1, SAMPLE_MAX_DEPTH, FIELD(depth)},
    {"SAMPLER_BUFFER", "buffer", 0, "SIZE", NULL,
     "Bytes in each thread's ring; by default 64K, or 4M when overwriting",
     "a size up to 1G, such as 64K or 4MiB", parse_size, 1, 1 << 30, FIELD(buffer_size)},
    {"SAMPLER_FLUSH", "flush", 0, "TIME", "100ms",
     "How often rings are written; exit: only at exit and when one fills",
     "a time, such as 100ms or 1.5s, or exit", parse_flush, 0, FLUSH_AT_EXIT, FIELD(flush_ns)},
    {"SAMPLER_WRITER", "writer", 0, "KIND", "inline",
     "inline, or thread: a helper thread waits for the disk instead of the program",
     "inline or thread", parse_writer, 0, UINT64_MAX, FIELD(writer)},
    {"SAMPLER_OVERWRITE", "overwrite", 0, NULL, "0",
     "Flight recorder: keep only the newest samples; write them at pause or exit", SWITCH,
     FIELD(overwrite)},
    {"SAMPLER_FOLLOW", "follow", 0, NULL, "1", "Profile child processes", SWITCH, FIELD(follow)},
    {RUNTIME_OPTIONS_VARIABLE, "runtime-options", 0, NULL, "0",
     "Give node and java the options for named, whole stacks", SWITCH, FIELD(runtime_options)},
    {"SAMPLER_ALLOC_INTERVAL", "alloc-interval", 0, "SIZE", "512K",
     "Mean bytes between allocation samples; 1 records every allocation",
     "a size from 1 to 1024G, such as 512K", parse_size, 1, 1ULL << 40, FIELD(alloc_interval)},
    {"SAMPLER_PAUSED", "paused", 0, NULL, "0", "Start paused, until the run is resumed", SWITCH,
     FIELD(paused)},
    {"SAMPLER_DELAY", "delay", 0, "TIME", NULL, "Start sampling this long after the run began",
     "a time, such as 500ms or 1.5s", parse_duration, 0, LONGEST_TIME, FIELD(delay_ns)},
    {"SAMPLER_DURATION", "duration", 0, "TIME", NULL, "Stop sampling after this long",
     "a time, such as 30s or 5min", parse_duration, 0, LONGEST_TIME, FIELD(duration_ns)},
    {"SAMPLER_ROTATE", "rotate", 0, "TIME", NULL,
     "Start a new file, FILE.000001 and on, this often",
     "a time of at least 100ms, such as 10s or 5min", parse_duration, 100 * MILLISECOND,
     LONGEST_TIME, FIELD(rotate_ns)},
    {"SAMPLER_KEEP", "keep", 0, "N", NULL, "Rotated files to keep; by default all", "1 to 1000000",
     parse_count, 1, 1000000, FIELD(keep)},
    {"SAMPLER_LOG", "log", 0, "LEVEL", "warn", "What the agent prints: off, warn or debug",
     "off, warn or debug", parse_log, 0, UINT64_MAX, FIELD(log)},
    {"SAMPLER_SELF", "self", 0, NULL, "0", "Profile the sampler command too", SWITCH, FIELD(self)},
    {0},
};

void config_init(struct config *config)
{
    *config = (struct config){0};
    for (const struct setting *setting = settings; setting->variable; setting++)
        if (setting->fallback)
            setting_apply(setting, setting->fallback, config);
}

bool setting_apply(const struct setting *setting, const char *text, struct config *config)
{
    char *field = (char *)config + setting->offset;
    uint64_t value;
    if (value_is_blank(text))
        return true;
    if (!setting->parse) {
        memcpy(field, &text, sizeof text);
        return true;
    }
    if (!setting->parse(text, &value) || value < setting->min || value > setting->max)
        return false;
    memcpy(field, &value, sizeof value);
    return true;
}

// One name begins with the other, as with SAMPLER_FREQ and SAMPLER_OUTPUT_FILE.
static bool is_shortened_or_extended(const char *name, size_t length, const char *variable)
{
    size_t common = length < strlen(variable) ? length : strlen(variable);
    return common >= strlen(SETTINGS_PREFIX) + 3 &&
           edit_distance(name, common, variable, common) == 0;
}

const struct setting *setting_nearest(const char *name, size_t length)
{
    const struct setting *nearest = NULL;
    size_t fewest_edits = 3;
    // Every process checks its whole environment, so most names must be dismissed at a glance.
    size_t prefix = strlen(SETTINGS_PREFIX);
    if (length < prefix || (name[0] != 'S' && name[0] != 's') ||
        edit_distance(name, prefix, SETTINGS_PREFIX, prefix) > 2)
        return NULL;
    if (length == strlen(RUN_VARIABLE) && edit_distance(name, length, RUN_VARIABLE, length) == 0)
        return NULL;
    for (const struct setting *setting = settings; setting->variable; setting++) {
        size_t edits = edit_distance(name, length, setting->variable, strlen(setting->variable));
        if (edits > 2 && is_shortened_or_extended(name, length, setting->variable))
            edits = 2;
        if (edits < fewest_edits) {
            fewest_edits = edits;
            nearest = setting;
        }
    }
    return nearest;
}
