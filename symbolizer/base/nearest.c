#include "base/nearest.h"

#include "config/values.h"

#include <stdint.h>
#include <string.h>

enum {
    EDIT_COST = 1000,
    SHORTEST_PART = 3,
};

// A candidate that contains the text ranks between one edit and two, the shortest first.
static size_t cost_of(const char *typed, const char *candidate)
{
    size_t length = strlen(typed), candidate_length = strlen(candidate);
    size_t edits = edit_distance(typed, length, candidate, candidate_length);
    size_t allowed = length < 2 ? 0 : 1U + (length > 4) + (length > 9);
    if (edits > 1 && length >= SHORTEST_PART && strcasestr(candidate, typed))
        return EDIT_COST + (candidate_length < EDIT_COST ? candidate_length : EDIT_COST - 1);
    return edits <= allowed ? edits * EDIT_COST : SIZE_MAX;
}

void nearest_consider(struct nearest *nearest, const char *candidate)
{
    size_t cost = cost_of(nearest->typed, candidate);
    if (cost != SIZE_MAX && (!nearest->best || cost < nearest->cost)) {
        nearest->best = candidate;
        nearest->cost = cost;
    }
}
