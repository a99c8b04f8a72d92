#include "profile/wall_layout.h"

// Goes back through one thread's time.
struct filler {
    const struct timed_sample *sleeps; // in order
    size_t sleep_count;                // of those not yet passed
    uint64_t cursor;
    struct sample_list *pieces;
};

static int compare_places(const void *a, const void *b, void *tally)
{
    const struct timed_sample *x = a, *y = b;
    const struct tally_key *x_key = tally_key(tally, x->row), *y_key = tally_key(tally, y->row);
    if (x_key->thread != y_key->thread)
        return COMPARE(x_key->thread, y_key->thread);
    if ((x_key->flags ^ y_key->flags) & SAMPLE_GATHERED)
        return x_key->flags & SAMPLE_GATHERED ? 1 : -1;
    if (x->time_ns != y->time_ns)
        return COMPARE(x->time_ns, y->time_ns);
    // A tick ends the time in which its thread ran, and the waiting came before that.
    return x_key->state != y_key->state ? COMPARE(y_key->state, x_key->state)
                                        : COMPARE(x->row, y->row);
}

// Moves the cursor back to the next free time, and returns how much there is.
static uint64_t find_room(struct filler *filler)
{
    for (; filler->sleep_count; filler->sleep_count--) {
        const struct timed_sample *sleep = &filler->sleeps[filler->sleep_count - 1];
        uint64_t start = excess(sleep->time_ns, sleep->weight);
        if (sleep->time_ns < filler->cursor)
            return filler->cursor - sleep->time_ns;
        filler->cursor = start < filler->cursor ? start : filler->cursor;
    }
    return UINT64_MAX;
}

static void lay_back(struct filler *filler, struct timed_sample sample)
{
    if (filler->cursor == UINT64_MAX || (!sample.is_loose && sample.time_ns < filler->cursor))
        filler->cursor = sample.time_ns;
    for (uint64_t left = sample.weight; left; left -= sample.weight) {
        uint64_t room = find_room(filler);
        sample.weight = left < room ? left : room;
        sample.time_ns = filler->cursor;
        filler->cursor = excess(filler->cursor, sample.weight);
        array_push(filler->pieces, sample);
        sample.is_earlier_piece = true;
    }
}

struct sample_list wall_lay_out(const struct tally *tally)
{
    struct sample_list sorted = {0}, pieces = {0};
    for (size_t i = 0; i < tally->samples.count; i++)
        if (tally_key(tally, tally->samples.items[i].row)->event == EVENT_WALL)
            array_push(&sorted, tally->samples.items[i]);
    if (sorted.count)
        qsort_r(sorted.items, sorted.count, sizeof *sorted.items, compare_places, (void *)tally);

    for (size_t begin = 0, end = 0; begin < sorted.count; begin = end) {
        uint32_t thread = tally_key(tally, sorted.items[begin].row)->thread;
        size_t sleeps_end = begin;
        for (const struct tally_key *key;
             end < sorted.count &&
             (key = tally_key(tally, sorted.items[end].row))->thread == thread;
             end++)
            if (!(key->flags & SAMPLE_GATHERED))
                array_push(&pieces, sorted.items[sleeps_end++]);
        struct filler filler = {sorted.items + begin, sleeps_end - begin, UINT64_MAX, &pieces};
        for (size_t i = end; i > sleeps_end; i--)
            lay_back(&filler, sorted.items[i - 1]);
    }
    array_free(&sorted);
    return pieces;
}
