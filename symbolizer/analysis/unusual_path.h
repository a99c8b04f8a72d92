// The call path that sets one absence apart from its thread's usual work.
#ifndef ANALYSIS_UNUSUAL_PATH_H
#define ANALYSIS_UNUSUAL_PATH_H

#include "analysis/absences.h"

struct usual_work {
    struct map weights; // by node
    uint64_t total;
    // Returns to the usual wait may be seen only by chance. An absence that is longer than this is
    // more than a run of bad luck.
    uint64_t chance_ns;
    double least_surprise; // the negative logarithm of a chance that so many absences seldom meet
};

struct unusual_path {
    struct id_list functions; // outermost first
    // Among them: the first that the usual work has not, or has far less of. Their number if the
    // absence does not stand out.
    size_t first_unusual;
    size_t culprit;  // that one; or the user's innermost, where the usual work cannot tell
    uint32_t node;   // its place in the tree
    uint64_t weight; // under it
};

static inline bool path_stands_out(const struct unusual_path *path)
{
    return path->first_unusual < path->functions.count;
}

// The usual work is that of the short absences, and the way to the usual wait. Release its map.
struct usual_work usual_work_of(const struct thread_time *time,
                                const struct absence_list *absences);
// Release its list.
struct unusual_path unusual_path_of(const struct thread_time *time, const struct usual_work *usual,
                                    const struct absence_span *absence);

#endif
