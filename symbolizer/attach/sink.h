// The files of one dump, which `sampler` writes for the processes that it is attached to, by the
// same rules as the agent: an earlier run moves to NAME.old, and no link is followed.
#ifndef ATTACH_SINK_H
#define ATTACH_SINK_H

#include "base/error.h"
#include "config/settings.h"
#include "format/container.h"

// Whether one could be opened now. Changes nothing.
bool sink_check(const char *path, struct error *err);
// `header` has what all files of the run share. NULL on failure.
struct sink *sink_open(const char *path, const struct dump_header *header,
                       const struct config *config, uint64_t first_sequence, struct error *err);
// The number that a rotating run of this name starts with.
uint64_t sink_first_sequence(const char *path);
// `sequence` is that of a rotated file, or 0.
bool sink_write(struct sink *sink, uint32_t sequence, struct bytes chunks, struct error *err);
// Adds what reports will show as a warning.
bool sink_warn(struct sink *sink, const char *text, struct error *err);
// As `sampler pause` and `resume` have left it.
uint64_t sink_control_word(const struct sink *sink);
bool sink_is_deleted(const struct sink *sink);
void sink_close(struct sink *sink);
// Under sudo, gives the file to the user who asked.
void sink_hand_over(int fd);

#endif
