// Names JIT code from /tmp/perf-PID.map, whose lines are "START SIZE name".
#ifndef SYMBOLS_PERF_MAP_H
#define SYMBOLS_PERF_MAP_H

#include "symbols/function.h"
#include "symbols/symbols.h"
#include "symbols/warnings.h"

struct perf_map;

// The process that the map must belong to.
struct map_owner {
    uint64_t pid, uid, start_realtime_ns;
};

// Never fails: a map that is absent or refused has no entries. `sysroot` may be NULL. `warnings`
// must outlive the map, which keeps in it only what holds now.
struct perf_map *perf_map_open(const struct map_owner *owner, const char *sysroot,
                               struct warnings *warnings);
// Accepts NULL.
void perf_map_close(struct perf_map *map);

// Takes in what has been written since, and returns whether that was any line. The lines of a file
// that was replaced or cut count as earlier ones, since their code has samples and may still run.
bool perf_map_refresh(struct perf_map *map);

enum module_status perf_map_status(const struct perf_map *map);
// The function at the address and where it starts, or NULL. It lasts as long as the map. Where
// several have had the address, it is ambiguous and has all their names.
const struct function_info *perf_map_find(struct perf_map *map, uint64_t address, uint64_t *start);

#endif
