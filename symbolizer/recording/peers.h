// Threads that nothing in a request tells apart are peers. The first of them stands for all.
#ifndef RECORDING_PEERS_H
#define RECORDING_PEERS_H

#include "recording/needs.h"
#include "recording/reader.h"

struct peers {
    // Set by the caller, with the rest zeroed.
    const struct catalog *catalog;
    const struct selection *selection;
    const struct needs *needs;
    bool is_replay; // so the threads' names and the samples' weights are final

    struct interner kinships;
    struct id_list firsts; // by kinship
    uint32_t last_thread;  // plus one
    uint32_t last_first;
    unsigned last_event;
    bool was_sleep;
};

// The thread under which a reading is summed. NO_INDEX if only the whole dump can tell: a thread
// may yet be renamed, and a pooled sample's weight depends on its own thread's other samples.
uint32_t peers_first(struct peers *peers, const struct reading *reading);
void peers_free(struct peers *peers);

#endif
