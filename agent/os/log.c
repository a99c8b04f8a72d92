#include "os/log.h"

#include "os/descriptors.h"
#include "os/page.h"
#include "os/shelter.h"
#include "os/signals.h"
#include "os/text.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    LINE_SIZE = 768,
    MAX_KEPT = 32,
};

struct kept_warning {
    atomic_bool is_complete, awaits_printing;
    char text[LINE_SIZE];
};

static enum log_level log_level;
static struct file_identity first_stderr;
static atomic_uint warned_topics, kept_count;
static BULKY struct kept_warning kept[MAX_KEPT];

void log_init(enum log_level level)
{
    struct stat status;
    log_level = level;
    if (sys_fstat(STDERR_FILENO, &status) == 0)
        first_stderr = identity_of(&status);
}

void log_start_over(void)
{
    warned_topics = kept_count = 0;
    for (size_t i = 0; i < MAX_KEPT && kept[i].is_complete; i++)
        kept[i].is_complete = false;
}

static void print_sheltered(void *text)
{
    struct stat status;
    struct pollfd ready = {STDERR_FILENO, POLLOUT, 0};
    struct timespec no_wait = {0};
    if (sys_fstat(STDERR_FILENO, &status) < 0 || !is_same_file(first_stderr, &status) ||
        sys(ppoll, &ready, 1, &no_wait, 0, 0) != 1)
        return;
    char line[LINE_SIZE + 16];
    text_format(line, sizeof line, "sampler: %s\n", (const char *)text);
    size_t size = strlen(line);
    // Paths and values come from outside, and the line must stay one plain line.
    for (size_t i = 0; i + 1 < size; i++)
        if ((unsigned char)line[i] < ' ' || line[i] == 0x7f)
            line[i] = '?';
    signals_quiet_write(STDERR_FILENO, line, size);
}

static __attribute__((format(printf, 1, 0))) void print(const char *format, va_list arguments)
{
    char text[LINE_SIZE];
    text_vformat(text, sizeof text, format, arguments);
    shelter_run(print_sheltered, text);
}

void log_print_delayed(void)
{
    for (unsigned i = 0; !descriptors_are_private() && log_kept(i); i++)
        if (atomic_exchange(&kept[i].awaits_printing, false))
            shelter_run(print_sheltered, kept[i].text);
}

static __attribute__((format(printf, 3, 0))) void
keep(enum log_topic topic, enum log_level printed_from, const char *format, va_list arguments)
{
    if (topic != TOPIC_SETUP && atomic_fetch_or(&warned_topics, 1U << topic) & 1U << topic)
        return;
    unsigned index = atomic_fetch_add(&kept_count, 1);
    if (index >= MAX_KEPT)
        return;
    text_vformat(kept[index].text, LINE_SIZE, format, arguments);
    atomic_store(&kept[index].awaits_printing, log_level >= printed_from);
    atomic_store(&kept[index].is_complete, true);
    log_print_delayed();
}

void log_warn(enum log_topic topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep(topic, LOG_WARN, format, arguments);
    va_end(arguments);
}

void log_note(enum log_topic topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep(topic, LOG_DEBUG, format, arguments);
    va_end(arguments);
}

void log_debug(const char *format, ...)
{
    if (log_level < LOG_DEBUG)
        return;
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

void log_to_terminal(const char *format, ...)
{
    struct termios terminal;
    if (log_level < LOG_WARN || sys(ioctl, STDERR_FILENO, TCGETS, &terminal) < 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

const char *log_kept(unsigned index)
{
    bool exists = index < MAX_KEPT && index < atomic_load(&kept_count);
    return exists && atomic_load(&kept[index].is_complete) ? kept[index].text : NULL;
}
