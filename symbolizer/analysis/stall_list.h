// The stalls of a recording: the long absences of threads from their usual waits. They are found
// in all of a thread's time, and listed whole if they have a selected sample.
#ifndef ANALYSIS_STALL_LIST_H
#define ANALYSIS_STALL_LIST_H

#include "analysis/unusual_path.h"

enum stall_end {
    STALL_CAME_BACK,
    STALL_THREAD_ENDED,
    STALL_GOES_ON, // when the records end
};

struct listed_stall {
    uint32_t thread, usual_wait; // a thread and a function of the list's profile
    uint64_t begin_ns, length_ns, date;
    uint64_t by_state[STATE_COUNT];
    enum stall_end end;
    struct unusual_path path;
};

struct stall_list {
    const struct profile *profile;
    ARRAY(struct listed_stall) stalls; // longest first, but those that stand out before the others
    uint64_t shortest_ns;              // that can be told from a few quick requests
    size_t looping_threads;            // the selected ones that have a usual wait
    struct profile *own_profile;       // private
};

// `selected` is the recording's profile of wall time, with samples. See usual_waits.h for `idle`.
struct stall_list stall_list_find(struct recording *recording, const struct profile *selected,
                                  const struct text_list *idle);
void stall_list_free(struct stall_list *list);

#endif
