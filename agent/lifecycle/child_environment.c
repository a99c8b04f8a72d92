#include "lifecycle/child_environment.h"

#include "config/values.h"
#include "format/checksum.h"
#include "os/syscall.h"
#include "os/text.h"
#include "store/process.h"

#include <link.h>
#include <unistd.h>

#define USUAL_NAME "libsampler.so"
#define PRELOAD "LD_PRELOAD="
#define PRELOAD_SEPARATORS ": "
#define LIBRARY_PATH "LD_LIBRARY_PATH="
#define LIBRARY_PATH_SEPARATORS ":;"

// A part of a text, with no terminator.
struct span {
    const char *text;
    size_t length;
};

static bool needs_library_path;

static struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static bool spans_equal(struct span a, struct span b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static bool span_has(struct span span, char wanted)
{
    for (size_t i = 0; i < span.length; i++)
        if (span.text[i] == wanted)
            return true;
    return false;
}

static struct span base_name(struct span path)
{
    size_t start = path.length;
    while (start && path.text[start - 1] != '/')
        start--;
    return (struct span){path.text + start, path.length - start};
}

static struct span without_last_slashes(struct span path)
{
    while (path.length && path.text[path.length - 1] == '/')
        path.length--;
    return path;
}

// Takes the next item of a list, which may be NULL. False at its end.
static bool take_item(const char **list, const char separators[2], struct span *ret)
{
    const char *next = *list ? *list : "";
    while (*next == separators[0] || *next == separators[1])
        next++;
    ret->text = next;
    while (*next && *next != separators[0] && *next != separators[1])
        next++;
    ret->length = (size_t)(next - ret->text);
    *list = next;
    return ret->length > 0;
}

// Of a variable that is there twice, the loader takes the last, and getenv() the first.
static const char *value_in(char *const *environment, const char *prefix, bool takes_last)
{
    const char *found = NULL;
    for (; environment && *environment && (takes_last || !found); environment++) {
        const char *text = *environment;
        found = text_skip(&text, prefix) ? text : found;
    }
    return found;
}

static struct span own_path(void)
{
    const struct link_map *map = _r_debug.r_map;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    return span_of(map ? map->l_name : USUAL_NAME);
}

static bool is_agent(struct span library)
{
    struct span name = base_name(library);
    return spans_equal(name, span_of(USUAL_NAME)) || spans_equal(name, base_name(own_path()));
}

static bool library_path_finds_agent(char *const *environment)
{
    struct span own = own_path(), directory;
    own.length -= base_name(own).length;
    const char *list = value_in(environment, LIBRARY_PATH, true);
    while (take_item(&list, LIBRARY_PATH_SEPARATORS, &directory))
        if (spans_equal(without_last_slashes(directory), without_last_slashes(own)))
            return true;
    return false;
}

void child_environment_init(void)
{
    const char *path = own_path().text;
    bool is_installed = text_skip(&path, "/lib") || text_skip(&path, "/usr/lib") ||
                        text_skip(&path, "/usr/local/lib");
    needs_library_path = !is_installed && library_path_finds_agent(environ);
}

const char *child_environment_preload_list(char *const *environment)
{
    return value_in(environment, PRELOAD, true);
}

// faccessat() goes without the capabilities that a user other than root is about to lose.
static bool is_in_reach(struct span library, char *const *environment, struct program *program)
{
    bool is_bare = !span_has(library, '/');
    if (is_bare && needs_library_path && !library_path_finds_agent(environment))
        return false;
    struct span path = is_bare || span_has(library, '$') ? own_path() : library;
    long error = sys(faccessat, AT_FDCWD, program_resolve(program, path.text, path.length), R_OK);
    return error != -ENOENT && error != -EACCES && error != -ENOTDIR;
}

enum agent_entry child_environment_find_agent(char *const *environment, struct program *program)
{
    enum agent_entry entry = AGENT_IS_ABSENT;
    const char *list = child_environment_preload_list(environment);
    for (struct span library; take_item(&list, PRELOAD_SEPARATORS, &library);) {
        if (!is_agent(library))
            continue;
        if (is_in_reach(library, environment, program))
            return span_has(library, '/') ? AGENT_BY_PATH : AGENT_BY_NAME;
        entry = AGENT_IS_OUT_OF_REACH;
    }
    return entry;
}

// The run's variable begins with its id and the checksum of the SAMPLER_OUTPUT that it belongs to.
bool child_environment_joins_run(char *const *environment)
{
    const char *run = value_in(environment, RUN_VARIABLE "=", false);
    const char *output = value_in(environment, "SAMPLER_OUTPUT=", false);
    if (!output || value_is_blank(output)) {
        struct config defaults;
        config_init(&defaults);
        output = defaults.output;
    }
    return run && text_number(&run, 16) == process.run.id && text_skip(&run, ":") &&
           text_number(&run, 16) == checksum_of((const uint8_t *)output, strlen(output));
}

// Writes "LD_PRELOAD=..." to `out` and returns its size, which is 0 if no library is left.
static size_t write_other_libraries(const char *list, char *out)
{
    size_t start = sizeof PRELOAD - 1, size = start;
    for (struct span library; take_item(&list, PRELOAD_SEPARATORS, &library);) {
        if (is_agent(library))
            continue;
        if (size > start)
            out[size++] = library.text[-1];
        memcpy(out + size, library.text, library.length);
        size += library.length;
    }
    memcpy(out, PRELOAD, start);
    out[size] = '\0';
    return size > start ? size + 1 : 0;
}

static bool reserve(struct environment_copy *copy, size_t size)
{
    if (size <= copy->capacity)
        return true;
    char **larger = sys_map(size);
    if (!larger)
        return false;
    if (copy->list)
        sys(munmap, copy->list, copy->capacity);
    *copy = (struct environment_copy){larger, min_page_ceiling(size)};
    return true;
}

bool child_environment_remove_agent(char *const *environment, struct environment_copy *ret)
{
    size_t count = 0, text_size = 0;
    for (; environment && environment[count]; count++) {
        const char *list = environment[count];
        text_size += text_skip(&list, PRELOAD) ? strlen(environment[count]) + 1 : 0;
    }
    if (!reserve(ret, (count + 1) * sizeof *ret->list + text_size))
        return false;
    char **next = ret->list, *text = (char *)(ret->list + count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *list = environment[i];
        if (!text_skip(&list, PRELOAD)) {
            *next++ = environment[i];
            continue;
        }
        size_t size = write_other_libraries(list, text);
        if (size)
            *next++ = text;
        text += size;
    }
    *next = NULL;
    return true;
}
