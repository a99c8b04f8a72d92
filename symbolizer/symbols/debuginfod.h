// Finds files by build id in debuginfod's cache, and fetches them into it from the servers in
// DEBUGINFOD_URLS, through libdebuginfod. While that variable is empty, neither is looked at.
//
// Downloads and failing servers are told of on stderr, not in a module's warnings: they are facts
// about this moment, which a packed dump must not repeat.
#ifndef SYMBOLS_DEBUGINFOD_H
#define SYMBOLS_DEBUGINFOD_H

#include "format/bytes.h"

enum debuginfod_kind {
    DEBUGINFOD_EXECUTABLE,
    DEBUGINFOD_DEBUG_INFO,
};

struct debuginfod_request {
    enum debuginfod_kind kind;
    struct bytes build_id;
    const char *module; // what messages call it
    bool is_offline;    // only the cache is looked at
};

// The path of the cached file, to be freed; NULL if it cannot be had. A server that fails or falls
// silent is not asked again by this process.
char *debuginfod_fetch(const struct debuginfod_request *request);

#endif
