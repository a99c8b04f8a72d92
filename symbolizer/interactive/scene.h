// What all panes of `browse` look at: one profile, a function in it, and what is worked out from
// them. That is kept for as long as the profile, so that a key costs only what the screen shows.
#ifndef INTERACTIVE_SCENE_H
#define INTERACTIVE_SCENE_H

#include "profile/call_tree.h"
#include "views/listing.h"
#include "views/ranking.h"

#define NO_FUNCTION UINT32_MAX
// So that stacks stay summed over tags and their kin.
#define SCENE_TRAITS (TRAIT_THREAD | TRAIT_PROCESS)

// The profile under one choice of event, thread and --mine.
struct outlook {
    enum profile_event event;
    uint64_t tid; // 0 for all
    bool only_mine;
    struct profile *profile;
    struct ranking rankings[MAX_DIMENSIONS][2]; // by dimension, then by self or by total
    uint32_t ranked[2];                         // the dimensions that have theirs
    struct call_tree tree;
    bool has_tree;
};

struct scene {
    // Set by the caller, with the rest zeroed.
    struct recording *recording;
    struct listing_options options;

    struct outlook *now;
    uint32_t function; // that the panes of one function show; or NO_FUNCTION
    struct buffer search;
    ARRAY(struct outlook *) outlooks; // the latest last
};

bool scene_open(struct scene *scene, struct error *err);
// Leaves the recording open.
void scene_close(struct scene *scene);

// Keeps the chosen function if the new profile has it. Pointers into the old one end.
void scene_switch(struct scene *scene, enum profile_event event, uint64_t tid, bool only_mine);
const struct ranking *scene_ranking(struct scene *scene, const struct dimension *by,
                                    bool sort_by_total);
// Of whole stacks, heaviest first, with recursion merged.
const struct call_tree *scene_tree(struct scene *scene);
// Answers the key at once, before a pass over a profile that is large.
void scene_warn_of_wait(const struct scene *scene);
// Whether the search, which ignores case, finds this name. An empty one finds nothing.
bool scene_finds(const struct scene *scene, const char *name);

#endif
