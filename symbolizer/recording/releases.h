// When each image gave back memory, to within a few milliseconds. A peak of its resident size that
// no reading saw most likely came just before the largest release. A zeroed list is empty.
#ifndef RECORDING_RELEASES_H
#define RECORDING_RELEASES_H

#include "base/array.h"
#include "base/map.h"

struct release {
    uint64_t bytes;            // of all the releases in a span of time
    uint64_t largest, time_ns; // of one of them
};

struct releases {
    ARRAY(struct release) spans;
    struct map by_span; // by the span's number and the image: an index, plus one
};

void releases_add(struct releases *releases, uint32_t image, uint64_t time_ns, uint64_t bytes);
// When most was given back after `from_ns` and before `to_ns`; 0 if nothing was.
uint64_t releases_busiest(const struct releases *releases, uint32_t image, uint64_t from_ns,
                          uint64_t to_ns);
void releases_free(struct releases *releases);

#endif
