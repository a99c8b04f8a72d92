// What `sampler` and the agent tell each other when a running process is attached to. Both must be
// of one version, which the first fields of the attach point show.
//
// `sampler` has a thread of the host's load the agent and call ATTACH_FUNCTION. That starts the
// watcher, a thread with two pipes, which `sampler` opens through /proc. Down goes a greeting and
// then each new control word; closing that pipe detaches. Up come the dump's chunks, in parcels.
#ifndef CONFIG_ATTACH_H
#define CONFIG_ATTACH_H

#include "config/settings.h"
#include "seccomp/table.h"

#define ATTACH_POINT "sampler_attach_point"
#define ATTACH_FUNCTION "sampler_attach"
// In the path by which the agent is loaded, this tells its constructor not to start. It also keeps
// a later dlopen() of the host's from taking the agent for a library of the same path.
#define ATTACH_PATH_MARK "/././"

enum {
    ATTACH_PROTOCOL = 1,
    ATTACH_COMMAND_LINE_SIZE = 4096,
};

struct attach_request {
    struct config config;
    uint64_t run_id, start_monotonic_ns, start_realtime_ns, first_sequence;
    uint64_t process_flags; // enum process_flag
    uint64_t age_ns;
    uint64_t loader_lock;   // its address; the calling thread holds it
    uint64_t stack_pointer; // of the calling thread, where it was stopped
    uint64_t was_busy;      // that thread, and not asleep
    uint64_t has_filter;
    struct call_set barred;
    char name[16];
    uint64_t command_line_size;
    uint8_t command_line[ATTACH_COMMAND_LINE_SIZE];
};

// ATTACH_FUNCTION returns 0, or one of these, or a negative errno.
enum attach_refusal {
    ATTACH_IS_BUSY = 1,
    ATTACH_SHARES_MEMORY, // a vfork child
    ATTACH_UNSUPPORTED,   // the kernel or libc
    ATTACH_STEPPED_ASIDE,
};

enum attach_state {
    ATTACH_NEVER, // the agent was loaded in another way
    ATTACH_IDLE,
    ATTACH_STARTING,
    ATTACH_CALLING, // the fields that follow the state are valid
    ATTACH_RECORDING,
};

struct attach_point {
    uint32_t protocol, request_size;
    char version[24];
    const char *dump_path; // of a preloaded agent; empty while it has none
    void (*finish_transfer)(void);
    _Atomic uint32_t state;
    int32_t watcher_tid; // in the host's pid namespace
    int32_t up_fd, down_fd;
    uint64_t up_inode, down_inode;
    uint64_t wants_unwinder;
};

// Followed by libunwind's file, if that was wanted and is to be had.
struct attach_greeting {
    uint64_t control;
    uint64_t unwinder_size;
};

// Followed by whole chunks.
struct attach_parcel {
    uint32_t sequence; // of the rotated file that takes them, or 0
    uint32_t size;
};

#endif
