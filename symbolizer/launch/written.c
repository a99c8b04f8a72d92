#include "launch/written.h"

#include "base/clock.h"
#include "base/text.h"
#include "dump/file.h"
#include "dump/names.h"

// Timestamps start again at each boot, and the date can be set back while the command runs.
static bool began_since(const struct dump_header *header, const struct child *child)
{
    uint64_t now = monotonic_now_ns();
    uint64_t start_by_today = realtime_now_ns() - (now - child->start_monotonic_ns);
    return header->start_monotonic_ns >= child->start_monotonic_ns &&
           header->start_monotonic_ns <= now &&
           (header->start_realtime_ns >= child->start_realtime_ns ||
            header->start_realtime_ns >= start_by_today);
}

static bool read_new_header(const char *path, const struct child *child, struct dump_header *ret)
{
    struct dump_file file;
    struct error ignored;
    if (!dump_file_open(&file, path, &ignored))
        return false;
    *ret = file.header;
    dump_file_close(&file);
    return began_since(ret, child);
}

bool is_written_since(const char *path, const struct child *child)
{
    struct dump_header header;
    return read_new_header(path, child, &header);
}

// Takes `name` over.
static struct written_dump find_own(char *name, const struct child *child)
{
    struct written_dump dump = {name, dump_path_of_process(name, child->pid), true};
    struct dump_header header;
    if (!read_new_header(dump.first_path, child, &header) ||
        header.first_pid != (uint32_t)child->pid)
        written_dump_free(&dump);
    return dump;
}

// The latest, since that is the one which readers take for a name with %p.
static struct written_dump find_any(const char *name, const struct child *child)
{
    struct path_list paths = {0};
    if (dump_name_is_pattern(name))
        paths = dump_pattern_paths(name);
    else
        array_push(&paths, mem_strdup(name));
    struct dump_header header, latest = {0};
    for (size_t i = 0; i < paths.count; i++)
        if (read_new_header(paths.items[i], child, &header) &&
            header.start_realtime_ns >= latest.start_realtime_ns)
            latest = header;
    path_list_free(&paths);
    if (!latest.version)
        return (struct written_dump){0};
    return (struct written_dump){mem_strdup(name),
                                 dump_path_of_process(name, (pid_t)latest.first_pid), false};
}

struct written_dump written_dump_find(const char *output, const struct child *child)
{
    struct written_dump dump = find_own(mem_printf("%s.pid-%d", output, child->pid), child);
    if (!dump.name)
        dump = find_own(mem_strdup(output), child);
    if (!dump.name) // another run has begun since the command ended
        dump = find_own(mem_printf("%s.old", output), child);
    return dump.name ? dump : find_any(output, child);
}

void written_dump_free(struct written_dump *dump)
{
    free(dump->name);
    free(dump->first_path);
    *dump = (struct written_dump){0};
}
