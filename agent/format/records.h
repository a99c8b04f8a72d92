// The records in a chunk: a type, a length and a body of fields. Signal-safe.
//
// A reader skips types that it does not know, ignores fields past those it knows, and takes missing
// last fields as zero, so the format grows by appending. In each file, an image writes its process
// record first, and a module, thread or name before the first sample that mentions it. Counts are
// differences since the image's previous record, so that files and chunks simply add up.
#ifndef FORMAT_RECORDS_H
#define FORMAT_RECORDS_H

#include "format/bytes.h"

enum record_type {
    RECORD_SAMPLES = 1, // the body is one block: see block.h
    RECORD_PROCESS,
    RECORD_MODULE,
    RECORD_THREAD,
    RECORD_NAME,
    RECORD_STATUS,
    RECORD_UNCOVERED,
    RECORD_WARNING,
    RECORD_END,
    RECORD_LAUNCH,
    RECORD_COMMAND,
    RECORD_INTERPRETER,
    RECORD_SOURCE_TEXT, // a name_record, with ids of its own
    RECORD_SOURCE_LINE,
    RECORD_FIRST_PACKED = 64, // 64 to 127 are written by the symbolizer
};

enum process_flag {
    PROCESS_FORKED = 1 << 0,    // began by fork, not by exec
    PROCESS_CONTINUED = 1 << 1, // repeats the record that began the image in an earlier file
    PROCESS_OVERWRITES = 1 << 2,
    PROCESS_STARTED_PAUSED = 1 << 3,
    // Has the kernel's accounts, and its samples tell how they were taken. Release 1.0 does not.
    PROCESS_KEEPS_BOOKS = 1 << 4,
    PROCESS_FIRST_OF_RUN = 1 << 5,
    PROCESS_ATTACHED = 1 << 6,    // the agent joined it while it ran
    PROCESS_WAS_RUNNING = 1 << 7, // before the run began, and that time is no part of the run
};

struct process_record {
    uint64_t pid, parent_pid, uid;
    uint64_t flags;       // enum process_flag
    uint64_t timestamp;   // when the agent started in this image
    uint64_t realtime_ns; // the same moment on the wall clock
    // The process's CPU clock at that moment: loading the program, and any images before it.
    uint64_t cpu_clock_ns;
    uint64_t events; // 1 << enum sample_event, for each event asked for
    uint64_t requested_hz, tick_hz, depth, alloc_interval;
    uint64_t machine;                            // ELF e_machine
    uint64_t pid_namespace;                      // its inode; 0 if /proc did not tell
    uint64_t parent_image;                       // the image that it was forked from, or 0
    uint64_t system_clock_ns, children_clock_ns; // as in status_record
    uint64_t age_ns; // for how long it had been running when it was attached to
    struct bytes executable;
    struct bytes name;
    struct bytes command_line; // each argument ends with a NUL; a very long line is cut
    struct bytes host_name;
};

enum module_flag {
    MODULE_MAIN = 1 << 0,
    MODULE_VDSO = 1 << 1,
    MODULE_AGENT = 1 << 2, // its frames are no part of the host's stacks
};

struct module_record {
    uint64_t id;                       // as in frames; never reused within an image
    uint64_t flags;                    // enum module_flag
    uint64_t bias;                     // run-time address minus ELF address
    uint64_t start, end;               // run-time addresses
    uint64_t file_size, file_mtime_ns; // 0 if the file could not be seen
    struct bytes build_id;
    struct bytes path;
};

// Written for threads that have samples, and again when the name changes. The latest record with a
// tid describes the samples after it.
struct thread_record {
    uint64_t tid;
    uint64_t timestamp; // its start; tells apart threads that had the same tid
    uint64_t routine_module, routine_address; // both 0 for a process's main thread
    struct bytes name;
    // The stack that created it, then MARKER_ASYNC and its creator's, and so on. See
    // frame_decode().
    struct bytes creation_stack;
};

// A tag, mark or class name.
struct name_record {
    uint64_t id;
    struct bytes text;
};

enum timer_source {
    TIMER_SOURCE_POSIX = 1 << 0,
    TIMER_SOURCE_PERF = 1 << 1,
};

// How the values of a status field come together, over time or over processes.
enum merge_rule {
    MERGE_SUM,
    MERGE_LATEST,
    MERGE_MOST,
    MERGE_BITS,
};

// clang-format off

// The status record, which every flush writes. New fields go last.
// FIELD(name, merge rule), or COUNT(name) for a sum that the agent's ledger keeps.
#define STATUS_FIELDS(FIELD, COUNT)                                                               \
    FIELD(timestamp, LATEST)                                                                      \
    FIELD(cpu_clock_ns, LATEST)       /* the process's CPU clock */                               \
    COUNT(active_cpu_ns)              /* CPU time charged while sampling was on */                \
    COUNT(paused_cpu_ns)                                                                          \
    FIELD(paused, LATEST)             /* 1 if sampling is off now */                              \
    FIELD(timer_sources, BITS)        /* enum timer_source, for each used so far */               \
    COUNT(threads_started)                                                                        \
    COUNT(unsampled_cpu_ns)           /* that no stack can stand for */                           \
    COUNT(overhead_cpu_ns)            /* used by the agent's own thread */                        \
    COUNT(lost_samples)                                                                           \
    COUNT(lost_cpu_ns)                                                                            \
    COUNT(lost_frees)                 /* or overwritten: they make the live heap unreliable */    \
    COUNT(overwritten_samples)                                                                    \
    COUNT(overwritten_cpu_ns)                                                                     \
    FIELD(writer_thread, BITS)        /* 1 with SAMPLER_WRITER=thread */                          \
    FIELD(disk_wait_ns, SUM)          /* for which the dump's disk held up the host */            \
    FIELD(longest_access_ns, MOST)    /* of any thread to that disk */                            \
    FIELD(postponed_flushes, SUM)     /* to keep that wait within its budget */                   \
    COUNT(active_system_ns)           /* the part of the active time in the kernel */             \
    COUNT(thread_start_ns)            /* of the unsampled time: before threads had timers */      \
    COUNT(in_step_cpu_ns)             /* sampled by ticks that proved in step with the work */    \
    COUNT(handler_ns)                 /* about what taking samples cost, within their weights */  \
    FIELD(system_clock_ns, LATEST)                                                                \
    FIELD(children_clock_ns, LATEST)  /* of the descendants that were waited for */               \
    FIELD(children_system_ns, LATEST)                                                             \
    FIELD(parent_pid, LATEST)                                                                     \
    FIELD(peak_resident_kib, LATEST)                                                              \
    FIELD(cgroup, LATEST)             /* the inode of the one that limits it, if looked at */     \
    FIELD(cgroup_periods, LATEST)                                                                 \
    FIELD(cgroup_throttled_periods, LATEST)                                                       \
    FIELD(resident_kib, MOST)         /* this and the next three are 0 if not looked at */        \
    FIELD(anonymous_kib, MOST)        /* without files and shared memory, but with swap */        \
    FIELD(highest_resident_kib, MOST) /* in this image so far */                                  \
    FIELD(first_anonymous_kib, MOST)  /* when the image began */                                  \
    COUNT(early_heap_bytes)           /* allocated before the agent could see it */               \
    COUNT(destroyed_heaps)            /* whose blocks ended without a free */                     \
    COUNT(sleeps)                     /* of all threads, by the kernel's count */                 \
    COUNT(own_sleeps)                 /* about how many of those were the agent's */              \
    COUNT(lock_waits)                 /* that were seen, whether sampled or not */

// clang-format on

struct status_record {
#define DECLARE(name, ...) uint64_t name;
    STATUS_FIELDS(DECLARE, DECLARE)
#undef DECLARE
};

// CPU time that threads used after their last sample, or without ever being sampled.
struct uncovered_record {
    uint64_t timestamp;
    uint64_t routine_module, routine_address; // as in thread_record
    uint64_t cpu_ns;
};

struct warning_record {
    struct bytes text;
};

enum end_kind {
    END_EXIT = 1,
    END_IMMEDIATE_EXIT, // _exit and its kin: the profile is whole, but no exit handler ran
    END_EXEC,           // about to exec. If any record of the image follows, that exec failed
    END_STEPPED_ASIDE, // the host restricts itself. If any record follows, the agent stayed in part
    END_DETACHED,      // the process goes on without the agent
};

struct end_record {
    uint64_t timestamp;
    uint64_t kind; // enum end_kind
    uint64_t exit_status;
};

enum launch_obstacle {
    OBSTACLE_STATIC = 1,
    OBSTACLE_FOREIGN,    // built for another libc, word size or CPU
    OBSTACLE_PRIVILEGED, // setuid, setgid or file capabilities
    OBSTACLE_NO_PRELOAD, // its environment does not name the agent
    OBSTACLE_OTHER_RUN,  // its environment has the agent, but not this run
};

// The process or a child of it is about to run a program that will probably not join the run. It is
// a forecast: a packed program looks static, and then loads the agent after all.
struct launch_record {
    uint64_t timestamp;
    uint64_t pid;      // that runs the program; 0 if it is not known
    uint64_t obstacle; // enum launch_obstacle
    struct bytes path;
};

// What the kernel told `sampler record` when its command ended. In a chunk of image 0.
struct command_record {
    uint64_t timestamp;
    uint64_t elapsed_ns;
    uint64_t user_ns, system_ns; // of the command and all descendants that were waited for
    uint64_t wait_status;
};

// Comes after its module, and before the lines that it ran.
struct interpreter_record {
    uint64_t module;
    uint64_t is_read;                        // 0 for a version whose frames the agent cannot read
    uint64_t collector_start, collector_end; // ELF addresses of its garbage collector, or 0
    struct bytes language;
    struct bytes version;
};

// What an interpreted frame stands for. Comes after its texts. Without a path it is a piece of
// generated code, and its two lines are the high and low 32 bits of where that starts.
struct source_line_record {
    uint64_t id;
    uint64_t name, path; // ids of source texts
    uint64_t first_line; // of the function
    uint64_t line;
};

struct record {
    uint64_t type; // enum record_type
    union {
        struct bytes body; // of RECORD_SAMPLES, and of any type without a struct here
        struct process_record process;
        struct module_record module;
        struct thread_record thread;
        struct name_record name;
        struct status_record status;
        struct uncovered_record uncovered;
        struct warning_record warning;
        struct end_record end;
        struct launch_record launch;
        struct command_record command;
        struct interpreter_record interpreter;
        struct source_line_record source_line;
    };
};

// The number of bytes that record_encode() writes.
size_t record_size(const struct record *record);
void record_encode(struct writer *w, const struct record *record);
// False at the end of the payload, or with the cursor failed. Bytes point into the payload.
bool record_decode(struct cursor *payload, struct record *ret);

#endif
