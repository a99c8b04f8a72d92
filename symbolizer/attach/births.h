// Notices the processes that have appeared on this machine, by looking at /proc.
#ifndef ATTACH_BIRTHS_H
#define ATTACH_BIRTHS_H

#include "attach/procfs.h"
#include "base/map.h"

struct birth {
    pid_t pid, parent;
};

// A zeroed one has seen none, so its first look gives them all.
struct births {
    ARRAY(struct birth) news;
    // The rest is private.
    struct map seen;
    long last_pid;
    bool is_unsettled;
};

// Replaces `news`.
void births_look(struct births *births);
void births_free(struct births *births);

#endif
