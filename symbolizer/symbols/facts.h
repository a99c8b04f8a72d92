// The questions that a profile can ask of a module, and their answers. All else that this folder
// offers follows from them, so packing a dump is storing the facts that it needs.
#ifndef SYMBOLS_FACTS_H
#define SYMBOLS_FACTS_H

#include "base/map.h"
#include "symbols/binary.h"

enum fact_kind {
    FACT_CODE,
    FACT_VARIABLE,
    FACT_REGION,
    FACT_CALL,
};

struct fact {
    enum fact_kind kind;
    uint64_t address;
    union {
        struct {
            const struct source_frame *frames; // innermost first
            size_t count;                      // at least 1
        } code;
        const char *variable; // or NULL
        struct region region;
        struct call_instruction call;
    };
};

// What packed records have said of one module. A zeroed one is empty.
struct packed_module {
    enum module_status status; // the best of any record; unused if there was none
    struct warnings warnings;
    struct map facts; // from address and kind to a const struct fact *
};

// Whether `a` gives more than `b`.
static inline bool status_is_better(enum module_status a, enum module_status b)
{
    return a != MODULE_STATUS_UNUSED && (b == MODULE_STATUS_UNUSED || a < b);
}

static inline bool status_has_names(enum module_status status)
{
    return status != MODULE_STATUS_UNUSED && status < MODULE_STATUS_STALE;
}

#endif
