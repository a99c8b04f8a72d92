#include "symbols/perf_map.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"
#include "symbols/generated_names.h"
#include "symbols/growing_file.h"
#include "symbols/overlaps.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

// File times come from a clock that lags by up to a tick.
#define FILE_TIME_SLACK_NS (20 * NS_PER_MS)

struct map_line {
    uint64_t start;
    uint32_t name;
    uint32_t edition; // a file that is written anew corrects the one before
};

struct perf_map {
    struct map_owner owner;
    char *path;
    size_t sysroot_length; // the rest of the path is tried too, until the whole has been seen
    struct warnings *warnings;
    enum module_status status;
    struct growing_file file;
    ARRAY(struct map_line) lines;
    struct overlaps by_address; // numbered as `lines`
    struct id_list found;
    struct map joined; // from the identities of functions that had one address
    struct interner names;
    ARRAY(const struct function_info *) functions; // by name; made on demand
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

static void add_line(void *context, char *text)
{
    struct perf_map *map = context;
    uint64_t start, size;
    text[strcspn(text, "\r")] = '\0';
    if (!parse_hex(&text, &start) || !parse_hex(&text, &size) || !*text)
        return;
    overlaps_add(&map->by_address, start, start + size);
    array_push(&map->lines,
               ((struct map_line){start, intern_text(&map->names, text), map->file.edition}));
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

static void refuse(struct perf_map *map, const char *path, enum module_status status,
                   const char *reason)
{
    bool was_read = map->status == MODULE_STATUS_SYMBOLS;
    if (!was_read)
        map->status = status;
    warnings_add(map->warnings, "%s is %s used, so %sJIT code has no names: %s", path,
                 was_read ? "no longer" : "not", was_read ? "newer " : "", reason);
}

// `info` is what lstat() said of the path.
static void read_map(struct perf_map *map, const char *path, struct stat *info)
{
    int fd =
        S_ISLNK(info->st_mode) ? -1 : file_open_regular(path, O_RDONLY | O_NOFOLLOW, info, NULL);
    const char *reason = objection(map, info);
    if (reason)
        refuse(map, path, MODULE_STATUS_STALE, reason);
    else if (fd >= 0 && growing_file_read(&map->file, fd, info, add_line, map))
        map->status = MODULE_STATUS_SYMBOLS;
    else
        refuse(map, path, MODULE_STATUS_UNREADABLE,
               S_ISREG(info->st_mode) ? strerror(errno) : "it is not a regular file");
    if (fd >= 0)
        close(fd);
}

bool perf_map_refresh(struct perf_map *map)
{
    warnings_free(map->warnings);
    if (map->status != MODULE_STATUS_SYMBOLS)
        map->status = MODULE_STATUS_MISSING;
    if (map->sysroot_length && access(map->path, F_OK) == 0)
        map->sysroot_length = 0;
    const char *path = map->path + map->sysroot_length;
    size_t known = map->lines.count;
    struct stat info;
    if (lstat(path, &info) == 0 && !growing_file_is_unchanged(&map->file, &info))
        read_map(map, path, &info);
    return map->lines.count > known;
}

struct perf_map *perf_map_open(const struct map_owner *owner, const char *sysroot,
                               struct warnings *warnings)
{
    struct perf_map *map = mem_alloc(1, sizeof *map);
    map->owner = *owner;
    map->warnings = warnings;
    map->path = mem_printf("%s/tmp/perf-%" PRIu64 ".map", sysroot ? sysroot : "", owner->pid);
    map->sysroot_length = sysroot ? strlen(sysroot) : 0;
    perf_map_refresh(map);
    return map;
}

void perf_map_close(struct perf_map *map)
{
    if (!map)
        return;
    array_free(&map->lines);
    overlaps_free(&map->by_address);
    array_free(&map->found);
    map_free(&map->joined);
    growing_file_free(&map->file);
    interner_free(&map->names);
    array_free(&map->functions);
    arena_free(&map->arena);
    free(map->path);
    free(map);
}

enum module_status perf_map_status(const struct perf_map *map)
{
    return map->status;
}

static const struct function_info *function_of(struct perf_map *map, const struct map_line *line)
{
    array_extend_to(&map->functions, map->names.keys.count);
    const struct function_info **function = &map->functions.items[line->name];
    if (!*function)
        *function = function_of_generated(&map->arena, interner_text(&map->names, line->name));
    return *function;
}

static const struct function_info *join(struct perf_map *map, struct function_list *rivals)
{
    uint64_t identity = 0;
    for (size_t i = 0; i < rivals->count; i++)
        identity += identity_with_number(IDENTITY_START, rivals->items[i]->identity);
    uint64_t *known = map_at(&map->joined, identity, 0);
    if (!*known) {
        struct function_info *joined =
            function_folded(&map->arena, function_from_name(&map->arena, ""), rivals);
        joined->is_ambiguous = true;
        *known = (uintptr_t)joined;
    }
    return (const struct function_info *)(uintptr_t)*known;
}

const struct function_info *perf_map_find(struct perf_map *map, uint64_t address, uint64_t *start)
{
    overlaps_find(&map->by_address, address, &map->found);
    if (!map->found.count)
        return NULL;
    const struct map_line *latest = &map->lines.items[map->found.items[0]];
    struct function_list rivals = {0};
    for (size_t i = 0; i < map->found.count; i++)
        if (map->lines.items[map->found.items[i]].edition == latest->edition)
            function_list_add(&rivals, function_of(map, &map->lines.items[map->found.items[i]]));
    const struct function_info *function =
        rivals.count > 1 ? join(map, &rivals) : function_of(map, latest);
    array_free(&rivals);
    *start = latest->start;
    return function;
}
