// Warnings and debug lines. A warning is kept for the dump, and printed only while descriptor 2 is
// the file that it was at start-up. Printing never blocks and raises no signal. Signal-safe.
#ifndef OS_LOG_H
#define OS_LOG_H

#include "config/settings.h"

#define LOG_FORMAT(index) __attribute__((format(printf, index, (index) + 1)))

// Each topic gets one warning, which fork children do not repeat.
enum log_topic {
    TOPIC_SETUP, // the exception: any number of these
    TOPIC_OUTPUT,
    TOPIC_RESTART, // of a dump that was emptied or deleted
    TOPIC_WRITER,
    TOPIC_THREAD,
    TOPIC_PERF,
    TOPIC_MODULES,
    TOPIC_NAMES,
    TOPIC_ASYNC,
    TOPIC_WALL,
    TOPIC_LIVE,
    TOPIC_ALLOCATORS,
    TOPIC_INTERPRETERS,
    TOPIC_SOURCES,
    TOPIC_COUNT,
};

void log_init(enum log_level level);
// Forgets all warnings. No other thread may be logging.
void log_start_over(void);
void log_warn(enum log_topic topic, const char *format, ...) LOG_FORMAT(2);
// A warning for the dump alone, printed only when debugging.
void log_note(enum log_topic topic, const char *format, ...) LOG_FORMAT(2);
void log_debug(const char *format, ...) LOG_FORMAT(1);
void log_to_terminal(const char *format, ...) LOG_FORMAT(1);
// Prints the warnings that a thread without the host's descriptors had to leave.
void log_print_delayed(void);
// The kept warning with this number, or NULL if there is none yet.
const char *log_kept(unsigned index);

#endif
