// A stack under --mine: the user's frames, and below each the library function that it called.
#ifndef PROFILE_OWN_STACKS_H
#define PROFILE_OWN_STACKS_H

#include "profile/owners.h"
#include "profile/tables.h"

// Replaces `locations` with those of a stack of stack_show(), from its owner outward. Work that no
// frame of the user's has asked for stands under [library code]. False if it has no such frame.
bool own_stack_make(struct tables *tables, const struct id_list *sites, struct owner_place owner,
                    struct id_list *locations);

#endif
