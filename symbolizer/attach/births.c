#include "attach/births.h"

#include <stdio.h>
#include <string.h>

// The file's last number is the id that was given out last.
static long read_last_pid(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/loadavg", "re");
    const char *last = file && fgets(line, sizeof line, file) ? strrchr(line, ' ') : NULL;
    if (file)
        fclose(file);
    return last ? strtol(last, NULL, 10) : 0;
}

// A process has its id a moment before it is listed, so the look after a change is made too.
void births_look(struct births *births)
{
    long last_pid = read_last_pid();
    bool has_changed = !last_pid || last_pid != births->last_pid;
    bool looks = has_changed || births->is_unsettled;
    births->news.count = 0;
    births->last_pid = last_pid;
    births->is_unsettled = has_changed;
    if (!looks)
        return;
    struct pid_list all = procfs_list("/proc");
    struct map seen = {0};
    for (size_t i = 0; i < all.count; i++) {
        pid_t pid = all.items[i];
        map_at(&seen, (uint64_t)pid, 0);
        if (!map_find(&births->seen, (uint64_t)pid, 0))
            array_push(&births->news, ((struct birth){pid, procfs_status(pid).parent}));
    }
    map_free(&births->seen);
    births->seen = seen;
    array_free(&all);
}

void births_free(struct births *births)
{
    array_free(&births->news);
    map_free(&births->seen);
}
