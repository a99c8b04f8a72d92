// Fetches files by build id from the servers in DEBUGINFOD_URLS, through libdebuginfod and its
// cache. While that variable is empty, the library is not even loaded.
#ifndef SYMBOLS_DEBUGINFOD_H
#define SYMBOLS_DEBUGINFOD_H

#include "format/bytes.h"
#include "symbols/warnings.h"

enum debuginfod_kind {
    DEBUGINFOD_EXECUTABLE,
    DEBUGINFOD_DEBUG_INFO,
};

// The path of the cached file, to be freed; NULL if no server has it.
char *debuginfod_fetch(enum debuginfod_kind kind, struct bytes build_id, struct warnings *warnings);

#endif
