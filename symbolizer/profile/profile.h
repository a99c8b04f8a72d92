// The model that every view and exporter reads: one event's selected samples, summed into rows.
// Read-only. Tables refer to each other by index. Strings are never NULL, and are untrusted: print
// them through base/text.h or base/json.h. Times are nanoseconds since the sample's own run began.
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "base/arena.h"
#include "base/array.h"
#include "base/units.h"
#include "profile/memory_use.h"
#include "recording/amount.h"
#include "recording/recording.h"
#include "symbols/symbols.h"

// Module 0 holds the frames that are not functions. Its path and name are "".
struct profile_module {
    const char *path, *name;
    const char *build_id;   // lower-case hex, or ""
    uint64_t file_mtime_ns; // of the binary that was profiled; 0 if unknown
    // Where the first process loaded it. A location's address plus the bias lies from start to end.
    uint64_t bias, start, end;
    enum module_status status;
    bool is_main, is_jit, is_interpreted;
    uint64_t self_weight;
    const struct symbol_module *source; // NULL for module 0
};

struct profile_function {
    const char *name;  // short, unless the selection asks for full names; others may share it
    const char *label; // the name, with whatever it takes to be unique in this profile
    const char *full_name, *linkage_name;
    const char *file; // where it is declared, or ""
    uint32_t line;    // or 0
    uint32_t module;
    uint32_t number;      // among those that only a part of their full names tells apart; or 0
    bool is_mine;         // see own_code.h
    bool is_library_call; // under --mine: it is there only to show what the user's code called
    bool is_named;        // false for libfoo.so.1+0x15b00
    bool is_scripted;     // its name has its file in it
    bool is_synthetic;    // [truncated], [unsampled] and their kin
    // Of a thread's start routine that has no name: the named function that created the thread.
    const char *creator; // or NULL
    // NULL if it is synthetic.
    const struct symbol_function *source;
};

struct profile_frame {
    uint32_t function;
    uint32_t location; // the one that it belongs to
    const char *file;  // or ""; equal paths are equal pointers within a profile
    uint32_t line;     // or 0. In a caller, the line of the call
    bool is_inlined;   // into the next frame outward
};

// One address, and the frames that it stands for: innermost first, at least one.
struct profile_location {
    uint32_t module;
    uint32_t frame_count;
    const struct profile_frame *frames;
    uint64_t address; // in the ELF file; of a caller, its return address minus one
    bool is_call;
};

// Stacks form a tree. Stack 0 is the empty one, which no row has. A caller comes before its
// callees.
struct profile_stack {
    uint32_t caller;   // the stack without its innermost location
    uint32_t location; // the innermost
};

struct profile_process {
    uint64_t pid, parent_pid;
    // Of the last program that it ran. Exports carry the command line only when asked to.
    const char *name, *executable, *command_line;
    const char *host_name;
    const char *label; // "name (pid)", with the host if there are several
    uint32_t source;   // the catalog's
};

struct profile_thread {
    uint64_t tid;
    uint32_t process;
    uint32_t program;  // into `names`
    uint32_t source;   // the catalog's, if threads are told apart
    const char *name;  // its last
    const char *label; // "name (tid)"
};

// No two rows agree in all but the amount.
struct profile_row {
    uint32_t stack, thread;
    // Into `names`; 0 for none. profile_event_source() tells what the details are.
    uint32_t tag, vm_tag, details[MAX_DETAILS];
    uint32_t state;         // enum sample_state
    uint32_t is_child_wait; // see child_waits.h
    struct amount amount;
};

struct profile_mark {
    uint64_t time_ns;
    uint32_t thread, stack;
    uint32_t name, tag; // into `names`
};

struct profile {
    enum profile_event event;
    struct amount total;
    uint64_t truncated_samples, broken_samples, doubtful_samples;
    uint64_t dropped_frames;    // interpreted ones, over all samples
    uint64_t unnamed_samples;   // whose innermost function has no name
    uint64_t unfiltered_weight; // the total under no selector but --from and --to
    uint64_t child_wait_weight;
    uint64_t guessed_call_weight;
    uint64_t own_weight; // under --mine: of the stacks with a frame of the user's
    bool only_mine;
    uint64_t period;            // nanoseconds or bytes per sample, by the sparsest settings; or 0
    uint64_t start_realtime_ns; // the date of time 0; of the earliest run, if there are several
    uint64_t begin_ns, end_ns;  // the time that the files cover, within --from and --to
    // --from and --to as dates, in the earliest run. One that was not given is the files' own end.
    bool has_window;
    uint64_t from_date, to_date;
    const char *program;      // what the run is called
    const char *command_line; // of the first process, quoted as for a shell

    struct memory_use memory; // for the events that count bytes

    ARRAY(struct profile_row) rows;
    ARRAY(struct profile_stack) stacks;
    ARRAY(struct profile_location) locations;
    ARRAY(struct profile_function) functions;
    ARRAY(struct profile_module) modules;
    ARRAY(struct profile_thread) threads; // those with a row or a mark
    ARRAY(struct profile_process) processes;
    ARRAY(const char *) names; // the first is ""

    // Only with needs.samples. Samples are sorted by their row's thread, then by time; marks by
    // time.
    ARRAY(struct timed_sample) samples;
    ARRAY(struct profile_mark) marks;

    const struct health *health; // added by the next stage: see health/assess.h

    // The rest is private.
    struct arena arena;
    struct profile *owner_of_health; // if that is another, which goes with this one
    struct recording *owned_recording;
};

// PROFILE_DEFAULT is the selection's event, or else the first recorded. NULL for an event that was
// not recorded. A selection that matches nothing gives no rows.
struct profile *profile_build(struct recording *recording, enum profile_event event,
                              struct error *err);
// The same under another selection: the recording's own with other naming, or without some of its
// lists of names and patterns. Threads can be chosen anew if the recording tells them apart.
struct profile *profile_build_wider(struct recording *recording, enum profile_event event,
                                    const struct selection *selection, struct error *err);
struct shares;
// The same with only rows, which weigh as these shares say. For each of those, `rows` gets the
// profile's row or NO_INDEX.
struct profile *profile_of_shares(struct recording *recording, enum profile_event event,
                                  const struct selection *selection, const struct shares *shares,
                                  uint32_t *rows);
// The selection's profile without --focus and --ignore, whose labels those may be. NULL if none of
// them can be one.
struct profile *profile_of_labels(struct recording *recording, enum profile_event event,
                                  const struct selection *selection);
// Accepts NULL.
void profile_destroy(struct profile *profile);

// For the macros of base/array.h.
struct frame_list {
    const struct profile_frame **items;
    size_t count, capacity;
};

// Replaces the list's content with the stack's frames, inlined ones included, leaf first.
void profile_stack_frames(const struct profile *profile, uint32_t stack, struct frame_list *list);

static inline void frame_list_drop_inlined(struct frame_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i]->is_inlined)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

// Which of a stack's frames has its self weight: under --mine, the caller of a library.
static inline size_t profile_self_position(const struct profile *profile,
                                           const struct frame_list *frames)
{
    return frames->count > 1 &&
           profile->functions.items[frames->items[0]->function].is_library_call;
}

static inline const struct profile_frame *profile_leaf(const struct profile *profile,
                                                       uint32_t stack)
{
    return profile->locations.items[profile->stacks.items[stack].location].frames;
}

// A weight in the event's unit, for people: "1.20 s" or "3.50 MiB".
static inline struct quantity format_weight(enum profile_event event, uint64_t weight)
{
    return profile_event_is_bytes(event) ? format_bytes(weight) : format_duration(weight);
}

#endif
