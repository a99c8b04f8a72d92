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
// must outlive the map.
struct perf_map *perf_map_open(const struct map_owner *owner, const char *sysroot,
                               struct warnings *warnings);
// Accepts NULL.
void perf_map_close(struct perf_map *map);

enum module_status perf_map_status(const struct perf_map *map);
// The function at the address and where it starts, or NULL. Lives as long as the map. A miss reads
// what a running process has added since.
const struct function_info *perf_map_find(struct perf_map *map, uint64_t address, uint64_t *start);

#endif
