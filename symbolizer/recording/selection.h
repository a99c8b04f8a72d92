// Which samples a profile holds, and how its stacks are named. A zeroed selection takes everything.
#ifndef RECORDING_SELECTION_H
#define RECORDING_SELECTION_H

#include "base/array.h"
#include "base/text.h"
#include "recording/events.h"
#include "symbols/symbols.h"

struct time_bound {
    bool is_set;
    bool is_date; // since 1970, not since the run began
    uint64_t ns;
};

enum frame_choice {
    FRAMES_MIXED, // interpreted ones, and the native ones that are not the interpreter's
    FRAMES_ALL,
    FRAMES_INTERPRETED,
};

// A sample must match every list that is not empty, in any one of its items.
struct selection {
    enum profile_event event;
    ARRAY(uint64_t) pids;
    struct text_list threads;       // ids, or names with shell wildcards
    struct text_list tags, vm_tags; // names with shell wildcards
    struct text_list locks;         // likewise
    unsigned states;                // 1 << enum sample_state; 0 for all
    struct time_bound from, to;
    // Extended regular expressions, tried on every function of a stack.
    struct text_list focus, ignore;

    bool full_names;      // keep template arguments and parameters
    bool creation_stacks; // show each thread under the stack that created it
    enum frame_choice frames;
    struct text_list alloc_functions; // extended regular expressions
    struct text_list debug_dirs;
    const char *sysroot;
    const struct text_list *copies; // as in symbols_options
};

void selection_free(struct selection *selection);

struct catalog;
struct thread;

// Each takes one item of a list.
bool name_matches(const char *wanted, const char *name);
bool thread_matches(const char *wanted, const struct thread *thread);
// Each is true if its list is empty.
bool selection_takes_lock(const struct selection *selection, const char *name);
bool selection_takes_pid(const struct selection *selection, uint64_t pid);
// By --pid and --thread.
bool selection_takes_thread(const struct selection *selection, const struct catalog *catalog,
                            uint32_t thread);

static inline struct symbols_options selection_symbols_options(const struct selection *selection)
{
    return (struct symbols_options){.debug_dirs = selection->debug_dirs.items,
                                    .debug_dir_count = selection->debug_dirs.count,
                                    .sysroot = selection->sysroot,
                                    .copies = selection->copies};
}

#endif
