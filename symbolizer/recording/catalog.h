// What a dump's records say about everything but samples: runs, process images, threads, modules
// and names. It turns the numbers that each image chose for itself into indexes that hold for all.
// Whatever a lost record would have described gets a stand-in. Times count from the run's start.
#ifndef RECORDING_CATALOG_H
#define RECORDING_CATALOG_H

#include "base/intern.h"
#include "base/map.h"
#include "base/stack_tree.h"
#include "dump/file.h"
#include "interpreters/language.h"

#define NO_INDEX UINT32_MAX
// Weights that would take a sum past this are refused, so that no total can wrap.
#define MAX_SUMMED_WEIGHT (UINT64_MAX / 8)

struct run {
    uint64_t id;
    uint64_t start_realtime_ns, start_monotonic_ns;
    uint64_t begin_ns, end_ns; // what the files cover; begin_ns is UINT64_MAX while nothing
    bool is_excerpt;           // rotated files without their root, so more may follow them
    bool is_rotated;
    bool has_command;
    struct command_record command;
};

enum image_end {
    IMAGE_UNFINISHED, // killed, crashed, or still running
    IMAGE_EXITED,
    IMAGE_EXITED_IMMEDIATELY,
    IMAGE_REPLACED, // by exec
    IMAGE_STEPPED_ASIDE,
    IMAGE_DETACHED,
};

// A process between two execs.
struct image {
    uint64_t id;
    uint32_t run;
    uint32_t edition; // unique, and another after each record that gives a frame a new meaning
    bool has_record;
    bool has_beginning;           // the record is not just repeated from an earlier file
    struct process_record record; // without its strings
    const char *name, *executable, *command_line, *host_name;
    const char *program; // the name, and the rest of it where the kernel has cut it
    struct symbol_module *jit;
    struct symbol_module *interpreted; // or NULL
    struct status_record status;       // all of its records, merged
    enum image_end end;
    uint64_t exit_status;
    uint64_t samples, thread_count;
    uint64_t last_sample_ns;
    uint64_t cpu_samples, cpu_samples_ns; // of the host's
    uint64_t recorded_cpu_ns;             // in its samples, and uncovered or unsampled
    uint64_t first_cpu_clock_ns;          // where the earliest status that was read begins
    // Set by catalog_link_processes().
    uint32_t process;
    uint32_t next; // the image that replaced it, or NO_INDEX
    uint64_t startup_ns, startup_system_ns;
    uint64_t exit_ns; // after its last record; set by books_balance()
};

// A program that was about to run and was not expected to join the run.
struct launch {
    uint32_t image; // that started it
    uint64_t pid, obstacle;
    const char *path;
};

// The counts of one cgroup, as first and last seen.
struct quota {
    uint64_t first_periods, first_throttled, last_periods, last_throttled;
};

// What the kernel said of an image's memory, in bytes.
struct resident_reading {
    uint32_t image;
    uint64_t time_ns;
    uint64_t total, anonymous, highest;
};

struct process {
    uint32_t first_image, last_image;
    uint32_t parent;           // the nearest profiled ancestor, which comes before it; or NO_INDEX
    uint64_t start_ns, end_ns; // as far as the records tell
};

struct thread {
    uint64_t tid;
    uint32_t image, routine;
    const char *name;
    uint32_t creation_stack; // in catalog.creation_stacks, of sites
    bool has_record;
};

// The threads with one start routine, or the main threads of one program.
struct routine {
    uint64_t uncovered_ns;
    bool has_cpu_samples;
    uint32_t site;           // of its entry; 0 for main threads
    uint32_t creation_stack; // of one of its threads
};

// A module as one image loaded it.
struct load {
    struct symbol_module *module;
    uint64_t bias, start, end, file_mtime_ns;
};

// One binary's, however many images ran it.
struct interpreter {
    const struct language *language;
    const char *version;
    const struct symbol_module *binary;
    bool is_read;
    uint64_t collector_start, collector_end;
};

// What becomes of a native frame among interpreted ones: see machinery.h.
enum site_part {
    PART_UNKNOWN,
    PART_SHOWN,
    PART_HIDDEN,
    PART_WITHOUT_INLINED,
    PART_COLLECTOR, // which has no name
};

// A piece of code that a runtime has named.
struct generated_code {
    uint64_t start;
    struct symbol_chain chain;
};

// A frame, whichever image it was in. Site 0 is none.
struct site {
    struct symbol_module *module; // NULL for a marker that is no interpreted frame
    frame_t frame;                // with module number 0, but a marker with its family
    struct symbol_chain chain;    // empty until catalog_resolve()
    enum site_part part;
};

enum {
    LOAD_CACHE_SIZE = 64,
    SITE_CACHE_BITS = 14,
};

struct catalog {
    struct symbols *symbols;
    ARRAY(struct run) runs;
    ARRAY(struct image) images;
    ARRAY(struct process) processes; // in the order of their start
    ARRAY(struct thread) threads;
    ARRAY(struct routine) routines;
    ARRAY(struct load) loads;
    ARRAY(struct site) sites;
    ARRAY(struct interpreter) interpreters;
    ARRAY(struct generated_code) generated;
    ARRAY(struct launch) launches;
    ARRAY(struct quota) quotas;
    ARRAY(struct resident_reading) resident_readings;
    struct interner locks; // see locks.h
    struct stack_tree creation_stacks;
    struct interner names;    // of tags, marks and classes; name 0 is ""
    struct interner warnings; // the agent's
    bool has_families;        // some process has a parent
    bool has_generated_names; // the agent has heard from a runtime where its code is

    // The rest is private. Values are indexes plus one.
    struct interner texts;
    struct map run_ids, image_ids, module_ids, name_ids, tids, thread_starts, routine_ids, site_ids;
    size_t linked_images;
    struct map first_loads, quota_ids, generated_ids;
    struct map interpreter_ids, source_texts, source_sites; // plain indexes, and pointers to texts
    struct cached_load {
        uint64_t key;
        struct load load;
    } load_cache[LOAD_CACHE_SIZE];
    struct cached_site {
        frame_t frame;
        uint32_t edition, site;
    } * site_cache;
    uint32_t editions;
};

// `symbols` must outlive it.
void catalog_init(struct catalog *catalog, struct symbols *symbols);
void catalog_free(struct catalog *catalog);

uint32_t catalog_run(struct catalog *catalog, const struct dump_file *file);
// The image that wrote the file's current chunk.
uint32_t catalog_image(struct catalog *catalog, const struct dump_file *file);
// Takes every record of an image.
void catalog_add(struct catalog *catalog, uint32_t image, const struct record *record);
void catalog_add_warning(struct catalog *catalog, const struct warning_record *record);
// Says which thread has the id from here on, and returns it. When a record is read a second time,
// that is all: the thread keeps its last name.
uint32_t catalog_bind_thread(struct catalog *catalog, uint32_t image,
                             const struct thread_record *record);
// Groups the images into processes, and works out their parents and times.
void catalog_link_processes(struct catalog *catalog);

// The thread that has this id now.
uint32_t catalog_thread(struct catalog *catalog, uint32_t image, uint64_t tid);
uint32_t catalog_routine(struct catalog *catalog, uint32_t image, uint64_t module,
                         uint64_t address);
uint32_t catalog_name(struct catalog *catalog, uint32_t image, uint64_t id);
uint32_t catalog_find_site(struct catalog *catalog, uint32_t image, frame_t frame);
// The site of an address that is no longer tied to an image. `module` is NULL for a marker.
uint32_t catalog_site_in(struct catalog *catalog, struct symbol_module *module, frame_t frame);
uint64_t catalog_run_time_address(struct catalog *catalog, uint32_t image, frame_t frame);
// NULL for JIT code and unknown modules.
const struct load *catalog_first_load(const struct catalog *catalog,
                                      const struct symbol_module *module);

// The frames at a site that is no marker. Of a callback's entry, only the function itself. The
// inlined stubs of sampler.h count as the agent's, and are left out.
struct symbol_chain catalog_resolve(struct catalog *catalog, uint32_t site);

// By the kernel's clock, while it was profiled.
uint64_t process_cpu_time(const struct catalog *catalog, size_t process);
// Whether any image has one of these: enum process_flag.
bool catalog_has_process_flag(const struct catalog *catalog, uint64_t flags);

// Each field by its rule in STATUS_FIELDS.
void status_merge(struct status_record *sum, const struct status_record *part);

// Every frame of a dump comes through here.
static inline uint32_t catalog_site(struct catalog *catalog, uint32_t image, frame_t frame)
{
    uint32_t edition = catalog->images.items[image].edition;
    struct cached_site *cached =
        &catalog->site_cache[(frame + edition) * 0x9e3779b97f4a7c15ULL >> (64 - SITE_CACHE_BITS)];
    if (cached->frame != frame || cached->edition != edition || !cached->site)
        *cached = (struct cached_site){frame, edition, catalog_find_site(catalog, image, frame)};
    return cached->site;
}

static inline struct run *catalog_run_of(const struct catalog *catalog, uint32_t image)
{
    return &catalog->runs.items[catalog->images.items[image].run];
}

static inline const struct image *process_first_image(const struct catalog *catalog, size_t process)
{
    return &catalog->images.items[catalog->processes.items[process].first_image];
}

static inline const struct image *process_last_image(const struct catalog *catalog, size_t process)
{
    return &catalog->images.items[catalog->processes.items[process].last_image];
}

// a - b, or 0.
static inline uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

// No more than an address space holds, whatever a damaged dump says.
static inline uint64_t bytes_of_kib(uint64_t kib)
{
    return smaller(kib, FRAME_ADDRESS_MASK >> 10) << 10;
}

static inline uint64_t image_last_cpu_clock(const struct image *image)
{
    return image->status.timestamp ? image->status.cpu_clock_ns : image->record.cpu_clock_ns;
}

static inline uint64_t run_time(const struct run *run, uint64_t timestamp)
{
    return excess(timestamp, run->start_monotonic_ns);
}

static inline void run_cover(struct run *run, uint64_t begin_ns, uint64_t end_ns)
{
    run->begin_ns = begin_ns < run->begin_ns ? begin_ns : run->begin_ns;
    run->end_ns = end_ns > run->end_ns ? end_ns : run->end_ns;
}

#endif
