// Which name a dump gets: the one asked for, or a sibling when that cannot be had. Signal-safe, in
// shelter, for whoever has the dump: see control/writer.h.
#ifndef OUTPUT_PATHS_H
#define OUTPUT_PATHS_H

#include "os/syscall.h"
#include "output/claim.h"

#include <limits.h>

// Call once process.run.path is set.
void paths_init(void);
bool paths_are_per_process(void);
// The file is no longer at `path`. False if that cannot be told, as after chroot().
bool paths_has_moved(const char *path, struct file_identity identity);

// The rest opens descriptors, and returns 0 or a failure as in claim.h.
// Claims the name for a new run, or settles on NAME.pid-N and says so. Warns on failure.
int paths_begin_run(const struct dump_header *fresh, char ret_path[PATH_MAX],
                    struct open_dump *ret);
// Opens the run's file that `fresh` describes. `ret_path` may be NULL for a rotated one.
int paths_open(const struct dump_header *fresh, char ret_path[PATH_MAX], struct open_dump *ret);
// Deletes the rotated files beyond the number to keep, counting back from `newest`.
void paths_prune(uint32_t newest);

#endif
