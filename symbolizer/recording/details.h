// The details of samples, such as an allocation's class or a lock: see format/events.h.
#ifndef RECORDING_DETAILS_H
#define RECORDING_DETAILS_H

#include "recording/catalog.h"
#include "recording/events.h"

// One of the catalog's sites for a DETAIL_VARIABLE, and else one of its names; 0 for none.
uint32_t detail_of(struct catalog *catalog, uint32_t image, const struct sample *sample,
                   const struct detail_type *detail);
// "name" or "name+0x28"; NULL if there is none.
const char *variable_symbol(struct catalog *catalog, uint32_t site);
// A variable's symbol, or else its address and process; to be freed.
char *variable_name(struct catalog *catalog, uint32_t image, uint32_t site);

#endif
