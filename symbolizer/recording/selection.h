// Which samples a profile holds, and how its stacks are named. A zeroed selection takes everything.
#ifndef RECORDING_SELECTION_H
#define RECORDING_SELECTION_H

#include "base/array.h"
#include "base/log_time.h"
#include "base/text.h"
#include "recording/events.h"
#include "symbols/symbols.h"

struct time_bound {
    bool is_set;
    bool is_date; // since 1970, not since the run began
    uint64_t ns;
    // Until time_range_settle(): a date as it was typed, or `ns` as a distance from the other
    // bound.
    struct log_time typed;
    bool is_relative;
};

enum frame_choice {
    FRAMES_MIXED, // interpreted ones, and the native ones that are not the interpreter's
    FRAMES_ALL,
    FRAMES_INTERPRETED,
};

struct pid_set {
    uint64_t *items;
    size_t count, capacity;
};

// A sample must match every list that is not empty, in any one of its items.
struct selection {
    enum profile_event event;
    struct pid_set pids;
    struct pid_set pid_trees;        // with their descendants
    struct text_list programs;       // names with shell wildcards
    struct text_list threads;        // ids, names with shell wildcards, or both as "name (id)"
    struct text_list tags, vm_tags;  // names with shell wildcards
    struct text_list locks, classes; // likewise
    unsigned states;                 // 1 << enum sample_state; 0 for all
    struct time_bound from, to;
    // Names or extended regular expressions, tried on every function of a stack.
    struct text_list focus, ignore;
    bool omits_child_waits; // see profile/child_waits.h

    bool full_names;      // keep template arguments and parameters
    bool creation_stacks; // show each thread under the stack that created it
    enum frame_choice frames;
    bool only_mine;                              // see profile/own_code.h
    struct text_list mine_paths, not_mine_paths; // directories, files or modules, with wildcards
    struct text_list alloc_functions;            // extended regular expressions
    struct text_list debug_dirs;
    const char *sysroot;
    const struct text_list *copies; // as in symbols_options
};

void selection_free(struct selection *selection);
// Whether it has any selector but the event.
bool selects_a_part(const struct selection *selection);
// Whether it has a selector for the thread or for what that was doing: its tags, state or stack.
bool selects_by_activity(const struct selection *selection);
// Only the processes, the time and the naming of `selection`, whose lists it borrows.
struct selection selection_of_processes(const struct selection *selection);

struct catalog;
struct thread;

// What views and selectors call the tag or the class of a sample that has none.
#define NO_NAME "[none]"

// Each takes one item of a list.
bool name_matches(const char *wanted, const char *name);
bool thread_matches(const char *wanted, const struct thread *thread);
// Each is true if its list is empty.
bool selection_takes_detail(const struct selection *selection, enum detail_kind kind,
                            const char *name);
// By --pid, --pid-tree and --program. The last but one needs catalog_link_processes().
bool selection_takes_image(const struct selection *selection, const struct catalog *catalog,
                           uint32_t image);
// By those and --thread.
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
