// What an agent that came late has not seen.
#include "health/parts.h"

#define NOTABLE_GAP_NS (10 * NS_PER_MS)

static void diagnose_gaps(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    uint64_t gap_ns = 0, count = 0;
    size_t first = 0;
    for (size_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &catalog->images.items[i];
        if (image->next == NO_INDEX || !(image->record.flags & PROCESS_ATTACHED))
            continue;
        gap_ns +=
            excess(catalog->images.items[image->next].record.timestamp, image->status.timestamp);
        first = count++ ? first : image->process;
    }
    if (gap_ns >= NOTABLE_GAP_NS)
        diagnosis_add(d, d->notes,
                      "The agent had to be attached again %s time%s, first to %s, after an exec or "
                      "a change of user, namespace or seccomp filter. That left %s unrecorded, and "
                      "memory is counted anew each time.",
                      format_count(count).text, plural(count), process_label(d, first),
                      format_duration(gap_ns).text);
}

static void diagnose_earlier_memory(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    uint64_t earlier = 0;
    for (size_t i = 0; i < catalog->images.count; i++)
        if (catalog->images.items[i].record.flags & PROCESS_ATTACHED &&
            catalog->images.items[i].next == NO_INDEX)
            earlier += bytes_of_kib(catalog->images.items[i].status.first_anonymous_kib);
    diagnosis_add(
        d, d->notes,
        "This covers only what was allocated since attaching. The %s of private memory "
        "that was resident by then is in none of these figures. A block looks live for good if it "
        "is freed through a pointer to free() that the program saved before then.",
        format_bytes(earlier).text);
}

void diagnose_attachment(const struct diagnosis *d)
{
    enum profile_event event = d->profile->event;
    if (!is_attached(d))
        return;
    diagnose_gaps(d);
    if (profile_events[event].is_snapshot)
        diagnose_earlier_memory(d);
    if (event == PROFILE_LOCK || event == PROFILE_HELD)
        diagnosis_add(d, d->notes,
                      "Waits that began before attaching are not seen, and neither is a deadlock "
                      "from that time. The wall event shows where such threads stand.");
}
