#include "os/cgroup.h"

#include "os/descriptors.h"
#include "os/kernel_file.h"
#include "os/syscall.h"
#include "os/text.h"

enum {
    MAX_TEXT = 2048,
    MAX_PATH = 512,
};

static uint64_t count_of(const char *text, const char *name)
{
    const char *value = kernel_file_line(text, name);
    return value ? text_number(&value, 10) : 0;
}

// Lines are "number:controllers:path". In version 1, cpu may share a hierarchy with cpuacct.
static const char *find_version_1_path(const char *text)
{
    for (; *text; text++)
        if (text_skip(&text, ":cpu:") || text_skip(&text, ":cpu,cpuacct:") ||
            text_skip(&text, ":cpuacct,cpu:"))
            return text;
    return NULL;
}

static bool read_level(const char *mount, const char *group, int length, struct cgroup_counts *ret)
{
    char path[MAX_PATH], text[MAX_TEXT / 2];
    struct stat status;
    if (!text_format(path, sizeof path, "%s%.*s/cpu.stat", mount, length, group) ||
        kernel_file_read(path, text, sizeof text) < 0 || !count_of(text, "nr_periods ") ||
        sys_stat(path, 0, &status) < 0)
        return false;
    *ret = (struct cgroup_counts){status.st_ino, count_of(text, "nr_periods "),
                                  count_of(text, "nr_throttled ")};
    return true;
}

// The quota may be an ancestor's. In a container, the mount's root is often the group itself.
static void read_counts(void *ret)
{
    char text[MAX_TEXT];
    kernel_file_read("/proc/self/cgroup", text, sizeof text);
    const char *group = find_version_1_path(text);
    const char *mount = group ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup";
    if (!group && !(group = kernel_file_line(text, "0::")))
        return;
    int length = 0;
    while (group[length] && group[length] != '\n')
        length++;
    for (length -= length == 1; !read_level(mount, group, length, ret) && length;)
        while (--length && group[length] != '/')
            continue;
}

struct cgroup_counts cgroup_read_counts(void)
{
    struct cgroup_counts counts = {0};
    descriptors_run_unseen(read_counts, &counts);
    return counts;
}
