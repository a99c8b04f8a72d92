#include "recording/releases.h"

#include "base/units.h"
#include "recording/catalog.h"

enum {
    SPAN_NS = 10 * NS_PER_MS,
    // Only a process that runs is looked at, so it has slept through most of a longer gap.
    MOST_SPANS = 32,
};

void releases_add(struct releases *releases, uint32_t image, uint64_t time_ns, uint64_t bytes)
{
    uint64_t *number = map_at(&releases->by_span, time_ns / SPAN_NS, image);
    if (!*number) {
        *number = releases->spans.count + 1;
        array_extend_to(&releases->spans, *number);
    }
    struct release *span = &releases->spans.items[*number - 1];
    span->bytes += bytes;
    if (bytes > span->largest)
        *span = (struct release){span->bytes, bytes, time_ns};
}

uint64_t releases_busiest(const struct releases *releases, uint32_t image, uint64_t from_ns,
                          uint64_t to_ns)
{
    struct release busiest = {0};
    uint64_t first = from_ns / SPAN_NS, last = to_ns / SPAN_NS;
    for (uint64_t i = first; i <= last; i++) {
        if (i == first + MOST_SPANS)
            i = larger(i, excess(last, MOST_SPANS));
        const uint64_t *number = map_find(&releases->by_span, i, image);
        const struct release *span = number ? &releases->spans.items[*number - 1] : NULL;
        if (span && span->bytes > busiest.bytes && span->time_ns > from_ns && span->time_ns < to_ns)
            busiest = *span;
    }
    return busiest.time_ns;
}

void releases_free(struct releases *releases)
{
    array_free(&releases->spans);
    map_free(&releases->by_span);
}
