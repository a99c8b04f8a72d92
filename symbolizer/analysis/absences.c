#include "analysis/absences.h"

#include "recording/catalog.h"

enum {
    // Ticks are laid out between the sleeps only roughly: see profile/wall_layout.h.
    UNCERTAIN_TICKS = 4,
    // Code that fewer than one in so many absences have is no usual work.
    RARITY = 4,
};

static unsigned state_of(const struct thread_time *time, const struct timed_sample *sample)
{
    return time->profile->rows.items[sample->row].state;
}

// A thread that was woken, and has no CPU yet, is late for its work already.
static bool is_at_rest(const struct thread_time *time, const struct timed_sample *sample)
{
    unsigned state = state_of(time, sample);
    return (state == STATE_BLOCKED || state == STATE_STOPPED) &&
           usual_waits_hold(time->waits, sample);
}

static struct absence_list between_sleeps(const struct thread_time *time)
{
    struct absence_list list = {0};
    const struct timed_sample *rest = NULL, *end = time->samples + time->count;
    for (const struct timed_sample *sample = time->samples; sample < end; sample++) {
        if (!is_at_rest(time, sample))
            continue;
        uint64_t back_ns = excess(sample->time_ns, sample->weight);
        if (rest && sample > rest + 1)
            array_push(&list,
                       ((struct absence_span){rest + 1, (size_t)(sample - rest - 1), rest->time_ns,
                                              larger(back_ns, rest->time_ns), false}));
        rest = sample;
    }
    // One that is never idle may still be seen to pass through its wait.
    for (const struct timed_sample *sample = time->samples; !rest && sample < end; sample++)
        rest = usual_waits_hold(time->waits, sample) ? sample : NULL;
    if (rest && rest + 1 < end)
        array_push(&list, ((struct absence_span){rest + 1, (size_t)(end - rest - 1), rest->time_ns,
                                                 end[-1].time_ns, true}));
    return list;
}

// By node: how many of the absences have it, and in the upper half the last of them plus one.
static struct map count_appearances(const struct thread_time *time, const struct absence_list *list)
{
    struct map counts = {0};
    for (size_t i = 0; i < list->count; i++)
        for (size_t k = 0; k < list->items[i].count; k++)
            for (uint32_t node = thread_time_node(time, &list->items[i].samples[k]); node;
                 node = time->tree->nodes.items[node].parent) {
                uint64_t *count = map_at(&counts, node, 0);
                if (*count >> 32 == i + 1)
                    break;
                *count = (uint64_t)(i + 1) << 32 | ((uint32_t)*count + 1);
            }
    return counts;
}

static uint32_t common_caller(const struct call_tree *tree, uint32_t a, uint32_t b)
{
    while (a != b) {
        uint32_t *later = a > b ? &a : &b;
        *later = tree->nodes.items[*later].parent;
    }
    return a;
}

struct cutter {
    const struct thread_time *time;
    struct map appearances;
    size_t seen_absences;
    struct absence_list pieces;
};

// A brief wait is seldom seen, but a tick knows whether its thread has slept since the one before.
// That was the usual wait, unless another sleep was seen, or both ticks lie in the same rare work.
static bool follows_return(const struct cutter *cutter, const struct timed_sample *tick,
                           const struct timed_sample *previous_tick, bool has_slept_elsewhere)
{
    const struct thread_time *time = cutter->time;
    if (usual_waits_hold(time->waits, tick))
        return true;
    if (!tick->follows_sleep || has_slept_elsewhere)
        return false;
    uint32_t shared = common_caller(time->tree, thread_time_node(time, tick),
                                    thread_time_node(time, previous_tick));
    const uint64_t *count = map_find(&cutter->appearances, shared, 0);
    return !count || (size_t)(uint32_t)*count * RARITY >= cutter->seen_absences;
}

static void cut_at_unseen_returns(struct cutter *cutter, struct absence_span rest)
{
    const struct timed_sample *first = rest.samples, *end = first + rest.count, *previous = first;
    bool has_slept = false;
    for (const struct timed_sample *sample = first; sample + UNCERTAIN_TICKS < end; sample++) {
        unsigned state = state_of(cutter->time, sample);
        has_slept |= state == STATE_BLOCKED || state == STATE_STOPPED;
        if (sample_state_is_off_cpu(state) || sample->is_earlier_piece)
            continue;
        if (sample > first + UNCERTAIN_TICKS &&
            follows_return(cutter, sample, previous, has_slept)) {
            uint64_t at_ns = smaller(larger(sample[-1].time_ns, rest.begin_ns), rest.end_ns);
            array_push(&cutter->pieces,
                       ((struct absence_span){rest.samples, (size_t)(sample - rest.samples),
                                              rest.begin_ns, at_ns, false}));
            rest = (struct absence_span){sample, (size_t)(end - sample), at_ns, rest.end_ns,
                                         rest.is_last};
        }
        previous = sample;
        has_slept = false;
    }
    array_push(&cutter->pieces, rest);
}

struct absence_list absences_of(const struct thread_time *time)
{
    struct absence_list seen = between_sleeps(time);
    struct cutter cutter = {time, count_appearances(time, &seen), seen.count, {0}};
    for (size_t i = 0; i < seen.count; i++)
        cut_at_unseen_returns(&cutter, seen.items[i]);
    map_free(&cutter.appearances);
    array_free(&seen);
    return cutter.pieces;
}

struct absence_span absence_within(const struct thread_time *time, struct absence_span absence,
                                   uint32_t node)
{
    size_t first = absence.count, end = 0;
    for (size_t i = 0; i < absence.count; i++)
        if (common_caller(time->tree, node, thread_time_node(time, &absence.samples[i])) == node) {
            first = smaller(first, i);
            end = i + 1;
        }
    if (end && end + UNCERTAIN_TICKS < absence.count)
        absence = (struct absence_span){absence.samples, end, absence.begin_ns,
                                        larger(absence.samples[end - 1].time_ns, absence.begin_ns),
                                        false};
    if (end && first > UNCERTAIN_TICKS)
        absence = (struct absence_span){absence.samples + first, absence.count - first,
                                        smaller(absence.samples[first - 1].time_ns, absence.end_ns),
                                        absence.end_ns, absence.is_last};
    return absence;
}
