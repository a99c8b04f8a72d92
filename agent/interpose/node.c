#include "interpose/node.h"

#include "interpose/rebind.h"
#include "interpose/wrapper.h"
#include "lifecycle/main_stack.h"
#include "os/text.h"
#include "store/generated.h"
#include "store/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPTIONS "--perf-basic-prof --interpreted-frames-native-stack"
#define OWN_FILE "/proc/self/exe"

static FILE *(*real_open)(const char *path, const char *mode);
static FILE *(*real_open64)(const char *path, const char *mode);
static int (*real_print)(FILE *stream, const char *format, va_list arguments);
static int (*real_checked_print)(FILE *stream, int flag, const char *format, va_list arguments);

static FILE *_Atomic map;
// What V8 writes only because of our options.
static bool hides_map, hides_log;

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
    if (hides_log && text_skip(&rest, "isolate-0x"))
        return real(OWN_FILE, "re");
    if (!is_map(path))
        return real(path, mode);
    FILE *file = hides_map ? real(OWN_FILE, "re") : real(path, mode);
    map = file;
    return file;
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

// V8 takes an underscore for a dash. A name that ends in a dash stands for all that begin so.
static bool is_option(const char *word, const char *name)
{
    for (; *name && (*word == *name || (*word == '_' && *name == '-')); name++)
        word++;
    return !*name && (name[-1] == '-' || strchr("= ", *word));
}

static bool is_any_option(const char *word, const char *const *names)
{
    while (*names && !is_option(word, *names))
        names++;
    return *names;
}

// A word after an option may be its value, so only one after a finished option is surely the
// script.
static bool user_gave(const char *const *names)
{
    for (const char *rest = getenv("NODE_OPTIONS"); rest && (rest = strstr(rest, "--")); rest += 2)
        if (is_any_option(rest, names))
            return true;
    char **words = main_stack_arguments();
    for (bool is_finished = true; *words && *++words && (**words == '-' || !is_finished);) {
        if (is_any_option(*words, names))
            return true;
        is_finished = **words != '-' || strchr(*words, '=');
    }
    return false;
}

// Other programs embed node in ways that the options may not suit. A snapshot loads only with the
// options that it was built with.
static bool takes_options(void)
{
    static const char *const obstacles[] = {
        "--jitless", "--build-snapshot",         "--snapshot-blob", "--experimental-sea-config",
        "--logfile", "--no-logfile-per-isolate", "--v8-options",    NULL,
    };
    struct bytes path = process.record.executable;
    const char *name = memrchr(path.data, '/', path.size);
    return name && text_skip(&name, "/node") && !user_gave(obstacles) &&
           access(OWN_FILE, R_OK) == 0;
}

// The options go to V8 itself. In NODE_OPTIONS they would displace those of --env-file, and reach
// children that have no agent to keep their files away. node passes on the user's later.
void node_redirect(void)
{
    static const struct rebinding rebindings[] = {
        {"vfprintf", (void *)wrap_print, (void **)&real_print},
        {"__vfprintf_chk", (void *)wrap_checked_print, (void **)&real_checked_print},
        {"fopen", (void *)wrap_open, (void **)&real_open},
        {"fopen64", (void *)wrap_open64, (void **)&real_open64},
    };
    static const char *const for_map[] = {"--perf-basic-prof", "--perf-basic-prof-", NULL};
    static const char *const for_log[] = {
        "--perf-",       "--prof",       "--prof-",  "--log",           "--log-all",
        "--log-code",    "--log-deopt",  "--log-ic", "--log-function-", "--log-maps",
        "--log-source-", "--log-timer-", NULL,
    };
    if (!first_definition("_ZN4node5StartEiPPc").address)
        return;
    void (*set_options)(const char *) =
        first_definition("_ZN2v82V818SetFlagsFromStringEPKc").address;
    bool adds_options = process.config.runtime_options && set_options && takes_options();
    if (!(adds_options || user_gave(for_map)) || !generated_begin() ||
        !rebind_first_definitions(rebindings, sizeof rebindings / sizeof *rebindings) ||
        !adds_options)
        return;
    hides_map = !user_gave(for_map);
    hides_log = !user_gave(for_log);
    set_options(OPTIONS);
}
