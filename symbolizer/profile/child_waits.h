// Tells the wall time in which a parent only waits for children that were profiled themselves. In a
// build that is most of the time, and it says nothing that their samples do not.
#ifndef PROFILE_CHILD_WAITS_H
#define PROFILE_CHILD_WAITS_H

#include "recording/catalog.h"

struct child_waits {
    struct catalog *catalog;
    struct parenthood *by_process; // NULL if no process has a parent
};

void child_waits_init(struct child_waits *waits, struct catalog *catalog);
void child_waits_free(struct child_waits *waits);
// For a wall sample, with a stack of stack_show().
bool child_waits_has(const struct child_waits *waits, uint32_t image, unsigned state,
                     const struct id_list *sites);

#endif
