// Picks which thread to stop next. A stop can start a timeout over or cut a transfer short, so the
// threads are looked at from outside first, and those that would not notice come first.
#ifndef ATTACH_CANDIDATES_H
#define ATTACH_CANDIDATES_H

#include "base/array.h"
#include "base/map.h"

#include <sys/types.h>

struct candidate {
    pid_t tid;
    unsigned rank;
    uint64_t turns; // how often it has got a CPU
    bool is_asleep;
    // Its wait would begin again with the whole timeout; UINT64_MAX if that is not known.
    uint64_t timeout_ms;
};

struct candidates {
    pid_t pid;
    // The rest is private. A zeroed one is at the start.
    ARRAY(struct candidate) round;
    size_t next;
    struct map tried; // the turns of sleepers that were of no use
};

// False if there is none for now.
bool candidates_next(struct candidates *candidates, struct candidate *ret);
// One that was asleep is not offered again until it has woken.
void candidates_reject(struct candidates *candidates, const struct candidate *candidate);
// Waits, for a second at most, until a wait with a timeout has only just begun. False if it has
// not.
bool candidate_await_fresh_wait(const struct candidate *candidate);
void candidates_free(struct candidates *candidates);

#endif
