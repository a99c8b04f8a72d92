// `sampler record -p`.
#ifndef CLI_RECORD_ATTACHED_H
#define CLI_RECORD_ATTACHED_H

#include "attach/session.h"
#include "symbols/symbols.h"

// The settings are in the environment. Without `lookup`, the dump is not packed. Prints why it
// fails.
bool record_attached(const struct attach_options *options, bool appends,
                     const struct symbols_options *lookup);

#endif
