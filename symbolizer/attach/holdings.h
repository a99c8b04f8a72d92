// Keeps the binaries of attached processes within reach until the dump is packed: the root of each
// container, and the files that were deleted or replaced while they ran. The processes may be gone
// by then.
#ifndef ATTACH_HOLDINGS_H
#define ATTACH_HOLDINGS_H

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "base/text.h"

#include <sys/types.h>

// A zeroed one is empty. The paths lead through this process's descriptors.
struct holdings {
    struct text_list roots, binaries;
    // The rest is private.
    ARRAY(int) fds;
    struct map held; // by inode and device
    struct arena arena;
};

void holdings_add(struct holdings *holdings, pid_t pid);
void holdings_free(struct holdings *holdings);

#endif
