// The inside of a recording: for the code that builds profiles, and for the commands that describe
// the dump itself.
#ifndef RECORDING_CONTENTS_H
#define RECORDING_CONTENTS_H

#include "recording/books.h"
#include "recording/census.h"
#include "recording/memory_log.h"
#include "recording/recording.h"
#include "recording/stalls.h"
#include "recording/tally.h"

struct recording {
    const struct selection *selection;
    struct selection settled; // the request's, with its times completed
    struct needs needs;       // that the tally meets
    struct needs later_needs; // if it has no_stacks: what recording_drop_stacks() goes on to
    uint64_t window_ns;
    uint64_t window_start; // the date before which the window holds nothing
    bool is_running;
    struct dump_set files;
    struct catalog catalog;
    struct reader *reader;
    struct census census;
    struct tally tally;
    struct memory_log memory;
    struct stalls stalls;
    // Worked out after each reading.
    struct scales scales;
    struct cadence_verdict cadence;
    struct books books;
};

// The events of the format that any image asked for or has samples of: 1 << enum sample_event.
unsigned recording_events(const struct recording *recording);
// The time that profiles hold of a run.
struct time_range recording_range(const struct recording *recording, const struct run *run);
// The same under another selection's times. Only wall samples are kept beyond the recording's own.
struct time_range recording_range_of(const struct recording *recording,
                                     const struct selection *selection, const struct run *run);
// The first process's first program; a stand-in if there is none.
const struct image *recording_first_image(const struct recording *recording);
// The program that the first process came to run, past wrappers such as env. A shell whose other
// commands did much of the work is no wrapper, though it execs its last one.
const char *recording_program(const struct recording *recording);

#endif
