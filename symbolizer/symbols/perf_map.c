#include "symbols/perf_map.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "symbols/ranges.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

// File times come from a clock that lags by up to a tick.
#define FILE_TIME_SLACK_NS (20 * NS_PER_MS)
#define REREAD_INTERVAL_NS (200 * NS_PER_MS)

struct map_line {
    uint64_t start;
    const char *name;
    const struct function_info *function; // made on demand
};

struct perf_map {
    struct map_owner owner;
    char *path;
    struct warnings *warnings;
    enum module_status status;
    uint64_t bytes_read, read_at_ns;
    ARRAY(struct map_line) lines;
    struct ranges by_address; // the value is an index into `lines`, so a later line wins
    struct arena arena;
};

static bool parse_hex(char **text, uint64_t *ret)
{
    if (!isxdigit((unsigned char)**text))
        return false;
    *ret = strtoull(*text, text, 16);
    size_t spaces = strspn(*text, " \t");
    *text += spaces;
    return spaces;
}

static void add_line(struct perf_map *map, char *text)
{
    uint64_t start, size;
    text[strcspn(text, "\r\n")] = '\0';
    if (!parse_hex(&text, &start) || !parse_hex(&text, &size) || !*text)
        return;
    ranges_add(&map->by_address, start, start + size, map->lines.count);
    array_push(&map->lines, ((struct map_line){start, arena_strdup(&map->arena, text), NULL}));
}

// A last line without its newline is still being written.
static void read_new_lines(struct perf_map *map, FILE *stream)
{
    if (fseeko(stream, (off_t)map->bytes_read, SEEK_SET) != 0)
        return;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stream)) > 0 && line[size - 1] == '\n';) {
        map->bytes_read += (uint64_t)size;
        add_line(map, line);
    }
    free(line);
    ranges_finish(&map->by_address);
}

// Anyone can write to /tmp, and files there outlive their process.
static const char *objection(const struct perf_map *map, const struct stat *info)
{
    if (S_ISLNK(info->st_mode))
        return "it is a symbolic link";
    if (info->st_uid != map->owner.uid)
        return "it belongs to another user than the one that the profiled process started as; if "
               "it is that process's map, chown it";
    // Archives and some file systems keep whole seconds.
    uint64_t slack_ns = FILE_TIME_SLACK_NS + (info->st_mtim.tv_nsec ? 0 : NS_PER_SECOND);
    if (timespec_ns(info->st_mtim) + slack_ns < map->owner.start_realtime_ns)
        return "it is older than the profiled process";
    return NULL;
}

static void refuse(struct perf_map *map, enum module_status status, const char *reason)
{
    bool was_read = map->status == MODULE_STATUS_SYMBOLS;
    if (!was_read)
        map->status = status;
    warnings_add(map->warnings, "%s is %s used, so %sJIT code has no names: %s", map->path,
                 was_read ? "no longer" : "not", was_read ? "newer " : "", reason);
}

static void read_map(struct perf_map *map)
{
    map->read_at_ns = monotonic_now_ns();
    struct stat info;
    if (lstat(map->path, &info) != 0)
        return;
    int fd = S_ISLNK(info.st_mode)
                 ? -1
                 : file_open_regular(map->path, O_RDONLY | O_NOFOLLOW, &info, NULL);
    int open_error = errno;
    const char *reason = objection(map, &info);
    FILE *stream = fd < 0 || reason ? NULL : fdopen(fd, "r");
    if (stream) {
        map->status = MODULE_STATUS_SYMBOLS;
        read_new_lines(map, stream);
        fclose(stream);
        return;
    }
    if (fd >= 0)
        close(fd);
    if (reason)
        refuse(map, MODULE_STATUS_STALE, reason);
    else
        refuse(map, MODULE_STATUS_UNREADABLE,
               S_ISREG(info.st_mode) ? strerror(open_error) : "it is not a regular file");
}

struct perf_map *perf_map_open(const struct map_owner *owner, const char *sysroot,
                               struct warnings *warnings)
{
    struct perf_map *map = mem_alloc(1, sizeof *map);
    map->owner = *owner;
    map->warnings = warnings;
    map->status = MODULE_STATUS_MISSING;
    map->path = mem_printf("%s/tmp/perf-%" PRIu64 ".map", sysroot ? sysroot : "", owner->pid);
    if (sysroot && access(map->path, F_OK) != 0)
        memmove(map->path, map->path + strlen(sysroot), strlen(map->path) - strlen(sysroot) + 1);
    read_map(map);
    return map;
}

void perf_map_close(struct perf_map *map)
{
    if (!map)
        return;
    array_free(&map->lines);
    array_free(&map->by_address);
    arena_free(&map->arena);
    free(map->path);
    free(map);
}

enum module_status perf_map_status(const struct perf_map *map)
{
    return map->status;
}

// The JVM writes "int a.B.c(int)"; other runtimes' names are left as they are.
static const struct function_info *function_of(struct arena *arena, const char *name)
{
    struct function_info *function = function_from_symbol(arena, name, strlen(name));
    const char *space = strchr(name, ' '), *parameters = strchr(name, '(');
    if (space && parameters && parameters > space + 1 && text_ends_with(name, ")") &&
        !memchr(name, ':', (size_t)(parameters - name)) &&
        !memchr(space + 1, ' ', (size_t)(parameters - space - 1)))
        function->short_name = arena_copy(arena, space + 1, (size_t)(parameters - space - 1));
    return function;
}

const struct function_info *perf_map_find(struct perf_map *map, uint64_t address, uint64_t *start)
{
    const struct range *range = ranges_find(&map->by_address, address);
    if (!range && monotonic_now_ns() - map->read_at_ns > REREAD_INTERVAL_NS) {
        read_map(map);
        range = ranges_find(&map->by_address, address);
    }
    if (!range)
        return NULL;
    struct map_line *line = &map->lines.items[range->value];
    if (!line->function)
        line->function = function_of(&map->arena, line->name);
    *start = line->start;
    return line->function;
}
