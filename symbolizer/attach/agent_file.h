// The ways by which a process can get at the agent's file, wherever its root is. It is only ever
// handed copies, since a descriptor would let it out of a container.
#ifndef ATTACH_AGENT_FILE_H
#define ATTACH_AGENT_FILE_H

#include "base/buffer.h"

#include <sys/types.h>

struct agent_file {
    char *path;            // for dlopen() there, or NULL
    struct buffer content; // for a file in its memory, if that fails; may be empty
    // Private: a copy under its root, for a process without /proc.
    int directory;
    char name[48];
};

// `agent` is an absolute path. To be closed even after a failure.
bool agent_file_offer(struct agent_file *ret, const char *agent, pid_t tid, struct error *why);
void agent_file_close(struct agent_file *file);

#endif
