// What is shown of the call path that sets a stall apart.
#ifndef VIEWS_STALL_PATH_H
#define VIEWS_STALL_PATH_H

#include "analysis/stall_list.h"

// The functions to show, from the last one that the usual work has too.
struct shown_path {
    struct id_list functions;
    size_t first_unusual; // or their number
    size_t culprit;
};

// Release its list.
struct shown_path stall_path_choose(const struct selection *selection,
                                    const struct profile *profile, const struct unusual_path *path);
// "120 ms in serve > compact", in about `room` columns.
void stall_describe(struct buffer *out, const struct selection *selection,
                    const struct stall_list *list, const struct listed_stall *stall, size_t room);

#endif
