// Opens a file as one of this run's dumps, creating it if need be, without ever following a link or
// harming what is not ours. Signal-safe, in shelter, where descriptors can be opened unseen.
#ifndef OUTPUT_CLAIM_H
#define OUTPUT_CLAIM_H

#include "format/container.h"

#include <sys/stat.h>

// Failures are negative errnos, three of them with a meaning of their own.
#define CLAIM_BUSY (-EBUSY)     // another run's dump, which stays
#define CLAIM_FOREIGN (-EEXIST) // a link, or a file that is no dump
#define CLAIM_NOT_A_FILE (-ENODEV)

struct open_dump {
    int fd;
    struct stat status;
    struct dump_header header;
    bool is_new; // this process has just written that header
};

// `fresh` is the header to write if the file needs one. An earlier run's finished dump is moved to
// `old_path`, unless that is NULL. The descriptor is locked for the run. Returns 0 or a failure.
int claim_dump(const char *path, const char *old_path, const struct dump_header *fresh,
               struct open_dump *ret);
// Reads the header anew, given a recent status. Gives a file that was emptied the `fresh` header.
int claim_refresh(struct open_dump *dump, const struct dump_header *fresh);
// False unless `path` is a regular file that starts with a whole header.
bool claim_read_header(const char *path, struct dump_header *ret);
// Returns 0 or a negative errno. Stays within RLIMIT_FSIZE.
int claim_append(struct open_dump *dump, const uint8_t *data, size_t size);
const char *claim_failure_text(int failure);

#endif
