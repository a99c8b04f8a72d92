// Checks a dump against the accounts that the kernel keeps: each process's CPU clock, what it was
// charged for the children that it waited for, and what `sampler record` was charged for them all.
#ifndef RECORDING_BOOKS_H
#define RECORDING_BOOKS_H

#include "recording/catalog.h"

struct books {
    // Charged for children, beyond all that their records show and that ending them explains.
    uint64_t unseen_ns, unseen_system_ns;
    uint64_t unseen_while_pausing_ns; // the same, in runs whose pauses may hold it
    uint32_t parent_of_unseen;        // the process charged most; NO_INDEX for `record`
    bool has_unfinished_child;        // among that one's
    // On a process's own clock, between records that were read.
    uint64_t unrecorded_ns;
    // In the samples of an unfinished process, but after its last status.
    uint64_t unbooked_ns;
};

// After catalog_link_processes(). Also sets each image's exit_ns.
struct books books_balance(struct catalog *catalog);

#endif
