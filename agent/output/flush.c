#include "output/flush.h"

#include "os/clock.h"
#include "os/log.h"
#include "output/describe.h"
#include "output/dump_file.h"
#include "store/ledger.h"
#include "store/process.h"

enum {
    // Holds the largest block, which is that of the greatest depth.
    CHUNK_CAPACITY = 96 * 1024,
    // A block's type, and its length padded to a fixed width so that it can be filled in
    // afterwards.
    BLOCK_PREFIX_SIZE = 4,
};

struct chunk {
    size_t size;
    uint8_t bytes[CHUNK_HEADER_SIZE + CHUNK_CAPACITY];
};

struct job {
    bool takes_all;
    struct thread *ending_thread;
    struct end_record end; // if it has a kind
    bool is_quiet;         // about a failure to write
};

// Only when a block has been taken is it certain which modules and names it needs. So those go into
// a chunk of their own, which is filled later and written first.
static struct chunk descriptions, data;
static struct tally in_data;
static struct open_dump *dump;
static int failure;
static uint64_t last_file_id, last_file_size;

static bool write_chunk(struct chunk *chunk)
{
    if (chunk->size && !failure) {
        chunk_seal(chunk->bytes, (uint32_t)chunk->size, process.image_id);
        failure = claim_append(dump, chunk->bytes, CHUNK_HEADER_SIZE + chunk->size);
    }
    chunk->size = 0;
    return !failure;
}

static void append(struct chunk *chunk, const struct record *record)
{
    struct writer w = {chunk->bytes + CHUNK_HEADER_SIZE, CHUNK_CAPACITY, chunk->size, false};
    record_encode(&w, record);
    chunk->size = w.offset;
}

static void emit_description(const struct record *record)
{
    if (descriptions.size + record_size(record) > CHUNK_CAPACITY)
        write_chunk(&descriptions);
    append(&descriptions, record);
}

static void commit(void)
{
    describe_process(emit_description);
    write_chunk(&descriptions);
    if (!write_chunk(&data))
        ledger_add_lost(in_data);
    in_data = (struct tally){0};
}

static void make_room(size_t size)
{
    if (data.size + size > CHUNK_CAPACITY)
        commit();
}

static void emit(const struct record *record)
{
    make_room(record_size(record));
    append(&data, record);
}

// One lap at most, since the producer goes on meanwhile.
static void drain(struct ring *ring, struct thread *owner)
{
    for (uint32_t taken = 0; taken < ring->block_count && !ring_is_empty(ring); taken++) {
        if (owner)
            describe_thread(owner, emit);
        make_room(BLOCK_PREFIX_SIZE + ring->block_size);
        uint8_t *prefix = data.bytes + CHUNK_HEADER_SIZE + data.size;
        size_t size = ring_take(ring, prefix + BLOCK_PREFIX_SIZE, &in_data);
        prefix[0] = RECORD_SAMPLES;
        prefix[1] = (uint8_t)(size | 0x80);
        prefix[2] = (uint8_t)(size >> 7 | 0x80);
        prefix[3] = (uint8_t)(size >> 14);
        data.size += size ? BLOCK_PREFIX_SIZE + size : 0;
    }
}

static void take_samples(const struct job *job)
{
    struct thread *spare = threads_spare(false);
    if (job->ending_thread) {
        describe_thread(job->ending_thread, emit);
        drain(&job->ending_thread->ring, job->ending_thread);
    }
    if (!job->takes_all)
        return;
    FOR_EACH_THREAD (thread) {
        // Its samples may all be in the spare ring.
        if (spare && atomic_load(&thread->has_samples))
            describe_thread(thread, emit);
        drain(&thread->ring, thread);
    }
    if (spare)
        drain(&spare->ring, NULL);
}

static void emit_uncovered(uint64_t now)
{
    struct record record = {.type = RECORD_UNCOVERED, .uncovered.timestamp = now};
    for (frame_t routine; ledger_take_uncovered(&routine, &record.uncovered.cpu_ns);) {
        describe_routine(routine, &record.uncovered.routine_module,
                         &record.uncovered.routine_address);
        emit(&record);
    }
}

static void write_job(struct open_dump *opened, void *argument)
{
    struct job *job = argument;
    struct record status = {.type = RECORD_STATUS};
    uint64_t now = clock_now();
    dump = opened;
    bool is_same_file = dump->header.file_id == last_file_id;
    if (is_same_file && (uint64_t)dump->status.st_size < last_file_size)
        log_warn(TOPIC_RESTART, "%s was cut short while it was being written; what was cut is lost",
                 dump_file_path());
    if (!is_same_file || (uint64_t)dump->status.st_size < last_file_size)
        describe_start_over();

    take_samples(job);
    // Samples never go out without the CPU time that they are part of, as a crash may follow.
    if (job->takes_all || job->ending_thread) {
        emit_uncovered(now);
        status.status = ledger_take_status(now);
        emit(&status);
    }
    job->end.timestamp = now;
    if (job->end.kind)
        emit(&(struct record){.type = RECORD_END, .end = job->end});
    commit();

    last_file_id = failure ? 0 : dump->header.file_id;
    last_file_size = (uint64_t)dump->status.st_size;
    if (failure) {
        ledger_return_status(&status.status);
        dump_file_warn(dump, failure, job->is_quiet);
    }
}

static bool run(struct job job)
{
    failure = 0;
    int open_failure = dump_file_write(write_job, &job);
    // Being refused is a matter of this process's user, which others may not share.
    if (open_failure)
        dump_file_warn(NULL, open_failure, job.is_quiet && open_failure != -EACCES);
    log_print_delayed();
    return !open_failure && !failure;
}

// If a run's descendant cannot write from the start, the trouble is older than it and has been
// told.
bool flush_start(void)
{
    return run((struct job){.is_quiet = (uint64_t)process.pid != process.run.first_pid});
}

bool flush_all(void)
{
    return run((struct job){.takes_all = true});
}

bool flush_has_samples(void)
{
    struct thread *spare = threads_spare(false);
    FOR_EACH_THREAD (thread)
        if (!ring_is_empty(&thread->ring))
            return true;
    return spare && !ring_is_empty(&spare->ring);
}

bool flush_thread(struct thread *thread)
{
    return run((struct job){.ending_thread = thread});
}

bool flush_end(enum end_kind kind, int exit_status)
{
    return run((struct job){.takes_all = true,
                            .end = {.kind = kind, .exit_status = (uint8_t)exit_status}});
}

void flush_after_fork(void)
{
    descriptions.size = data.size = 0;
    in_data = (struct tally){0};
    last_file_size = 0;
    describe_after_fork();
    dump_file_after_fork();
}
