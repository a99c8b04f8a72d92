#include "recording/time_range.h"

void time_range_settle(struct selection *selection, uint64_t start_date)
{
    struct time_bound *from = &selection->from, *to = &selection->to;
    if (from->is_date && !from->ns)
        from->ns = log_time_date(&from->typed, start_date);
    if (to->is_date && !to->ns)
        to->ns = log_time_date(&to->typed, larger(start_date, from->is_date ? from->ns : 0));
    if (to->is_relative)
        *to = (struct time_bound){true, from->is_date,
                                  .ns = from->ns + smaller(to->ns, UINT64_MAX - from->ns)};
    if (from->is_relative)
        *from = (struct time_bound){true, to->is_date, .ns = excess(to->ns, from->ns)};
}

static uint64_t bound_in(const struct time_bound *bound, const struct run *run)
{
    return bound->is_date ? excess(bound->ns, run->start_realtime_ns) : bound->ns;
}

struct time_range time_range_of(const struct selection *selection, const struct run *run)
{
    return (struct time_range){selection->from.is_set ? bound_in(&selection->from, run) : 0,
                               selection->to.is_set ? bound_in(&selection->to, run) : UINT64_MAX};
}

bool time_range_clip(struct time_range range, unsigned event, struct timed_sample *sample)
{
    if (range.from_ns && sample->time_ns <= range.from_ns)
        return false;
    if (event >= EVENT_COUNT || sample_events[event].weight != WEIGHT_SPAN)
        return sample->time_ns <= range.to_ns;
    if (range.from_ns && sample->weight > sample->time_ns - range.from_ns)
        sample->weight = sample->time_ns - range.from_ns;
    if (sample->time_ns <= range.to_ns)
        return true;
    sample->weight = excess(sample->weight, sample->time_ns - range.to_ns);
    sample->time_ns = range.to_ns;
    return sample->weight > 0;
}
