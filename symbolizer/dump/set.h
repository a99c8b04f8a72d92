// The files that some names stand for, read as one stream of records. A name stands for its file
// and for the siblings with its run id: NAME.uid-N, and the rotated NAME.000001 and so on. A name
// with %p stands for the files of all processes. No file is read twice.
#ifndef DUMP_SET_H
#define DUMP_SET_H

#include "base/array.h"
#include "base/intern.h"
#include "dump/file.h"

#define DEFAULT_DUMP_NAME "sampler.data"

struct dump_set {
    ARRAY(struct dump_file) files; // in the order of reading
    ARRAY(char *) names;
    size_t current; // the file that the last record came from

    // The rest is private.
    struct interner identities; // of each file, in the same order
    bool is_following;
};

// No names means DEFAULT_DUMP_NAME. A sibling that cannot be opened gets a warning.
bool dump_set_open(struct dump_set *set, char *const *names, size_t count, struct error *err);
void dump_set_close(struct dump_set *set);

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
bool dump_set_is_live(struct dump_set *set);

#endif
