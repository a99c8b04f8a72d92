// The catalog's modules, and the sites that are no code.
#ifndef RECORDING_SITES_H
#define RECORDING_SITES_H

#include "recording/catalog.h"

// The reader's own, beside those of enum frame_marker.
enum {
    MARKER_UNSAMPLED = 0,  // time without a stack
    MARKER_COLLECTOR = 64, // an interpreter's garbage collector, where it has no name
    MARKER_NATIVE,         // a stack without interpreted frames, where only those are shown
    MARKER_LIBRARY,        // one without a frame of the user's, under --mine
};

void sites_add_module(struct catalog *catalog, uint32_t image, const struct module_record *record);
// What the frames of FAMILY_GENERATED with this id stand for.
void sites_add_generated(struct catalog *catalog, uint32_t image, uint64_t id, uint64_t start,
                         const char *name);
uint32_t marker_site(struct catalog *catalog, unsigned marker);
// The same place, with only its outermost function.
uint32_t site_without_inlined(struct catalog *catalog, uint32_t site);
// "[async]" and its kin; NULL for a later release's.
const char *marker_name(frame_t frame);
// Whether it stands between frames that did not call each other, and not for some work.
bool marker_is_gap(frame_t frame);

#endif
