// For each lock: its longest wait, who waited for it most, and who kept others waiting most.
#ifndef VIEWS_CULPRITS_H
#define VIEWS_CULPRITS_H

#include "base/intern.h"
#include "profile/profile.h"

struct culprit {
    const char *name; // of a function; NULL if there is none
    uint64_t weight;
};

struct lock_culprits {
    uint64_t longest_ns;
    struct culprit waiter, holder;
};

// A zeroed one knows no lock.
struct culprits {
    struct interner locks, functions;
    ARRAY(struct lock_culprits) by_lock;
    bool other_side_is_wider; // it is not of the selected samples' counterparts alone
};

// `shown` is a profile of the lock or the held event, with stacks. The other event is taken from
// the recording, whatever threads, tags and functions are selected: those are of the other side.
void culprits_find(struct culprits *culprits, const struct profile *shown,
                   struct recording *recording);
void culprits_free(struct culprits *culprits);
// The function that a stack counts for; NULL if no code of the program's is known. `frames` is
// room to work in.
const struct profile_function *culprit_in(const struct profile *profile, uint32_t stack,
                                          struct frame_list *frames);
struct lock_culprits culprits_of(const struct culprits *culprits, const char *lock);

#endif
