// Heap, mapped and resident size over time, so that a leak can be told from a plateau.
#ifndef VIEWS_MEMORY_CHART_H
#define VIEWS_MEMORY_CHART_H

#include "base/json.h"
#include "profile/profile.h"
#include "views/canvas.h"

// Both do nothing for a profile of time.
void memory_chart_print(const struct profile *profile, struct canvas *canvas);
// Adds "memory" to the open object.
void memory_chart_write_json(const struct profile *profile, struct json *json);

#endif
