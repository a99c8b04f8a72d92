// The files that some names stand for, read as one stream of records. A name stands for its file
// and for the siblings with its run id: NAME.uid-N, and the rotated NAME.000001 and so on. A name
// with %p stands for the files of all processes. No file is read twice, nor any run that two
// copies of a file have in common.
#ifndef DUMP_SET_H
#define DUMP_SET_H

#include "base/array.h"
#include "base/intern.h"
#include "base/map.h"
#include "dump/file.h"
#include "dump/names.h"

#define DEFAULT_DUMP_NAME "sampler.data"

struct dump_set {
    ARRAY(struct dump_file) files; // in the order of reading
    ARRAY(char *) names;
    size_t current; // the file that the last record came from

    // The rest is private.
    struct interner identities;    // of each file, in the same order
    struct map copied_runs;        // the ids of those that are read, of files that have copies
    struct sibling_index siblings; // empty except while names are looked up
    size_t open_files;             // how many of the first files stay open
    bool is_following;
};

// One of the runs in a set that was read to its end.
struct dump_run {
    const struct dump_set *set;
    uint64_t id, start_realtime_ns;
    bool has_command; // `sampler record` saw it end
    struct command_record command;
    // Private: it has no part outside these, so opening it need not look at every other run.
    struct part_place {
        size_t file, part;
    } first, last;
};

struct dump_runs {
    struct dump_run *items;
    size_t count, capacity;
};

// No names means DEFAULT_DUMP_NAME. A sibling that cannot be opened gets a warning.
bool dump_set_open(struct dump_set *set, char *const *names, size_t count, struct error *err);
// The same files again, with the records of one run alone. Its packed names may lie among those of
// other runs, so take the names from the reader of the whole set.
void dump_set_open_run(struct dump_set *set, const struct dump_run *run);
void dump_set_close(struct dump_set *set);
// The runs that reading has met, in that order: at least one. Release it with array_free().
struct dump_runs dump_set_runs(const struct dump_set *set);

// False at the end. The record's bytes last until the next call.
bool dump_set_next(struct dump_set *set, struct record *ret);
// Lets dump_set_next() go on with what was appended to the files.
void dump_set_grow(struct dump_set *set);
// The same, and with files that have appeared or were started over. Rotated files that have been
// read and deleted are let go.
void dump_set_refresh(struct dump_set *set);
// Starts again, to read the same records as before and no more.
void dump_set_rewind(struct dump_set *set);

// Whether some process is still writing one of the runs.
bool dump_set_is_running(struct dump_set *set);

#endif
