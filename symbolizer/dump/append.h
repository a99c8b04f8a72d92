// Adds to a dump that the agent has written: how its command ended, or a whole further run.
#ifndef DUMP_APPEND_H
#define DUMP_APPEND_H

#include "base/error.h"
#include "format/records.h"

// Adds a chunk with the record to the file at `path`, whose writers may still be running.
bool dump_append_command(const char *path, const struct command_record *command, struct error *err);

// Whether a run can be added to `name`: it is missing, empty, or one finished dump that does not
// rotate.
bool dump_can_take_run(const char *name, struct error *err);
// Adds the run in the files that `source` stands for to `name`, or starts `name` with it. A new
// file takes the place of the old at once, so a failure changes nothing. It takes in the side files
// of both. Callers for one name take turns. `source` stays.
bool dump_append_run(const char *name, const char *source, struct error *err);
// Deletes the files that `name` stands for.
void dump_remove(const char *name);

#endif
