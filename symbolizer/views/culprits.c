#include "views/culprits.h"

#include "recording/contents.h"
#include "recording/plumbing.h"

const struct profile_function *culprit_in(const struct profile *profile, uint32_t stack,
                                          struct frame_list *frames)
{
    profile_stack_frames(profile, stack, frames);
    for (size_t i = 0; i < frames->count; i++) {
        const struct profile_function *function =
            &profile->functions.items[frames->items[i]->function];
        if (!function->is_library_call &&
            (!function->source || !is_lock_plumbing(function->source)))
            return function;
    }
    return NULL;
}

static void add_profile(struct culprits *culprits, const struct profile *profile)
{
    struct frame_list frames = {0};
    struct map weights = {0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        uint32_t lock = intern_text(&culprits->locks, profile->names.items[row->details[0]]);
        array_extend_to(&culprits->by_lock, (size_t)lock + 1);
        struct lock_culprits *found = &culprits->by_lock.items[lock];
        found->longest_ns = larger(found->longest_ns, row->amount.longest_ns);
        const struct profile_function *user = culprit_in(profile, row->stack, &frames);
        if (!user)
            continue;
        uint64_t weight = *map_at(&weights, (uintptr_t)user, lock) += row->amount.weight;
        struct culprit *heaviest = profile->event == PROFILE_HELD ? &found->holder : &found->waiter;
        if (weight > heaviest->weight)
            *heaviest = (struct culprit){intern_copy(&culprits->functions, user->label), weight};
    }
    map_free(&weights);
    array_free(&frames);
}

void culprits_find(struct culprits *culprits, const struct profile *shown,
                   struct recording *recording)
{
    struct selection wider = selection_of_processes(recording->selection);
    struct error ignored;
    add_profile(culprits, shown);
    struct profile *other = profile_build_wider(
        recording, shown->event == PROFILE_HELD ? PROFILE_LOCK : PROFILE_HELD, &wider, &ignored);
    if (other)
        add_profile(culprits, other);
    culprits->other_side_is_wider = other && selects_by_activity(recording->selection);
    profile_destroy(other);
}

void culprits_free(struct culprits *culprits)
{
    interner_free(&culprits->locks);
    interner_free(&culprits->functions);
    array_free(&culprits->by_lock);
}

struct lock_culprits culprits_of(const struct culprits *culprits, const char *lock)
{
    uint32_t index = interner_find(&culprits->locks, lock, strlen(lock));
    return index == INTERN_ABSENT ? (struct lock_culprits){0} : culprits->by_lock.items[index];
}
