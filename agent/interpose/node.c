#include "interpose/node.h"

#include "interpose/rebind.h"
#include "interpose/wrapper.h"
#include "os/text.h"
#include "store/generated.h"
#include "store/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE "NODE_OPTIONS"
#define OPTIONS "--perf-basic-prof --interpreted-frames-native-stack"
#define OWN_FILE "/proc/self/exe"

static FILE *(*real_open)(const char *path, const char *mode);
static FILE *(*real_open64)(const char *path, const char *mode);
static int (*real_print)(FILE *stream, const char *format, va_list arguments);
static int (*real_checked_print)(FILE *stream, int flag, const char *format, va_list arguments);

static FILE *_Atomic map;
// What V8 writes only because of our options.
static bool hides_map, hides_log;
static bool has_changed_variable;
static const char *users_options;

// By now node has read the variable, and no script has.
static void restore_variable(void)
{
    if (has_changed_variable && users_options)
        setenv(VARIABLE, users_options, 1);
    else if (has_changed_variable)
        unsetenv(VARIABLE);
    has_changed_variable = false;
}

static bool is_map(const char *path)
{
    if (!text_skip(&path, "/tmp/perf-") || text_number(&path, 10) != (uint64_t)getpid())
        return false;
    return strcmp(path, ".map") == 0;
}

// V8 insists on regular files, and without its log would write that to standard output. So it gets
// one that it cannot write to.
static FILE *open_for_v8(__typeof__(real_open) real, const char *path, const char *mode)
{
    const char *rest = path;
    if (!path || mode[0] != 'w')
        return real(path, mode);
    if (hides_log && text_skip(&rest, "isolate-0x") && strstr(rest, "-v8.log"))
        return real(OWN_FILE, "re");
    if (!is_map(path))
        return real(path, mode);
    restore_variable();
    return map = hides_map ? real(OWN_FILE, "re") : real(path, mode);
}

static FILE *wrap_open(const char *path, const char *mode)
{
    return open_for_v8(real_open, path, mode);
}

static FILE *wrap_open64(const char *path, const char *mode)
{
    return open_for_v8(real_open64, path, mode);
}

// Returns whether the line is not to be written. The stream may have been closed, and its memory
// may be another's by now, so the format must be the map's too.
static bool take_line(FILE *stream, const char *format, va_list arguments)
{
    if (stream != map || !strstr(format, "x %.*s\n"))
        return false;
    va_list copy;
    va_copy(copy, arguments);
    uintptr_t start = va_arg(copy, uintptr_t);
    size_t size = strstr(format, "%zx") ? va_arg(copy, size_t) : va_arg(copy, unsigned);
    size_t length = (size_t)va_arg(copy, int);
    struct bytes name = {va_arg(copy, const uint8_t *), length};
    va_end(copy);
    if (process_is_active())
        generated_add((struct range){start, start + size}, name, false);
    return hides_map;
}

static int wrap_print(FILE *stream, const char *format, va_list arguments)
{
    return take_line(stream, format, arguments) ? 0 : real_print(stream, format, arguments);
}

static int wrap_checked_print(FILE *stream, int flag, const char *format, va_list arguments)
{
    return take_line(stream, format, arguments)
               ? 0
               : real_checked_print(stream, flag, format, arguments);
}

// V8 takes an underscore for a dash.
static bool mentions(struct bytes text, const char *word)
{
    size_t length = strlen(word), matched = 0;
    for (size_t at = 0; at + length <= text.size && matched < length; at++)
        for (matched = 0; matched < length; matched++)
            if (text.data[at + matched] != word[matched] &&
                (text.data[at + matched] != '_' || word[matched] != '-'))
                break;
    return matched == length;
}

static bool has_option(const char *word)
{
    return mentions(process.record.command_line, word) ||
           (users_options && mentions(bytes_of_text(users_options), word));
}

// Programs that embed node under another name may refuse the variable, and releases without this
// function refuse the options. A snapshot loads only with the options that it was built with.
static bool takes_options(void)
{
    struct bytes path = process.record.executable;
    const uint8_t *name = memrchr(path.data, '/', path.size);
    return name && strncmp((const char *)name, "/node", strlen("/node")) == 0 &&
           first_definition("napi_add_async_cleanup_hook").address && !has_option("--jitless") &&
           !has_option("--build-snapshot") && !has_option("--snapshot-blob") &&
           !has_option("--experimental-sea-config") && access(OWN_FILE, R_OK) == 0;
}

static void add_options(void)
{
    char *options;
    if (asprintf(&options, VARIABLE "=" OPTIONS " %s", users_options ? users_options : "") < 0)
        return;
    hides_map = !has_option("--perf-basic-prof");
    hides_log = !has_option("--perf-") && !has_option("--prof") && !has_option("--log-");
    has_changed_variable = putenv(options) == 0;
}

void node_redirect(void)
{
    static const struct rebinding rebindings[] = {
        {"vfprintf", (void *)wrap_print, (void **)&real_print},
        {"__vfprintf_chk", (void *)wrap_checked_print, (void **)&real_checked_print},
        {"fopen", (void *)wrap_open, (void **)&real_open},
        {"fopen64", (void *)wrap_open64, (void **)&real_open64},
    };
    if (!first_definition("_ZN4node5StartEiPPc").address)
        return;
    users_options = getenv(VARIABLE);
    bool adds_options = process.config.runtime_options && takes_options();
    if ((adds_options || has_option("--perf-basic-prof")) && generated_begin() &&
        rebind_first_definitions(rebindings, sizeof rebindings / sizeof *rebindings) &&
        adds_options)
        add_options();
}
