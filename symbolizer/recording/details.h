// The details of samples, such as an allocation's class or a lock: see format/events.h.
#ifndef RECORDING_DETAILS_H
#define RECORDING_DETAILS_H

#include "recording/catalog.h"
#include "recording/events.h"

// A lock_number() for a DETAIL_LOCK, and else one of the catalog's names; 0 for none.
uint32_t detail_of(struct catalog *catalog, uint32_t image, const struct sample *sample,
                   const struct detail_type *detail);

#endif
