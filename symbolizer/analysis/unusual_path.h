// The call path that sets one absence apart from its thread's usual work.
#ifndef ANALYSIS_UNUSUAL_PATH_H
#define ANALYSIS_UNUSUAL_PATH_H

#include "analysis/absences.h"

struct usual_work {
    struct map weights; // by node
    uint64_t total;
};

struct unusual_path {
    struct id_list functions; // outermost first
    size_t first_unusual;     // among them; their number if this is the usual work
    uint64_t weight;          // under that function, or else under the last
};

// The usual work is that of the short absences, and the way to the usual wait. Release its map.
struct usual_work usual_work_of(const struct thread_time *time,
                                const struct absence_list *absences);
// Release its list.
struct unusual_path unusual_path_of(const struct thread_time *time, const struct usual_work *usual,
                                    const struct absence_span *absence);

#endif
