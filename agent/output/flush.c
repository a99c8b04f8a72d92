#include "output/flush.h"

#include "os/clock.h"
#include "os/log.h"
#include "output/backlog.h"
#include "output/batch.h"
#include "output/budget.h"
#include "output/describe.h"
#include "output/dump_file.h"
#include "store/ledger.h"
#include "store/process.h"

enum extent {
    NO_SAMPLES,
    ENDED_THREADS,
    ALL_THREADS,
};

struct job {
    enum extent extent;
    struct thread *ending_thread;
    struct end_record end; // if it has a kind
    bool may_stop;
    bool is_quiet; // about a failure to write

    bool has_backlog_turned;
    const struct thread *ring_owner; // the thread and the ring that it has come to
    unsigned ring_index;
    uint32_t blocks_taken;
    int failure;
};

// The thread that the next batch starts with, while a walk over them is under way.
static struct thread *next_thread;
static bool is_walking;
static uint64_t last_file_id, last_file_size;

// This and the next four return false if the batch filled up first.
// One lap at most, since the producer goes on meanwhile.
static bool drain(struct job *job, struct ring *ring, struct thread *owner)
{
    for (; job->blocks_taken < ring->block_count && !ring_is_empty(ring); job->blocks_taken++) {
        if (!batch_has_room(ring->block_size))
            return false;
        if (owner)
            describe_thread(owner, batch_add);
        batch_add_block(ring);
    }
    job->blocks_taken = 0;
    return true;
}

static bool drain_thread(struct job *job, struct thread *thread)
{
    if (job->ring_owner != thread)
        job->ring_index = job->blocks_taken = 0;
    job->ring_owner = thread;
    for (struct ring *ring; (ring = thread_ring(thread, job->ring_index)); job->ring_index++)
        if (!drain(job, ring, thread))
            return false;
    job->ring_owner = NULL;
    return true;
}

static bool take_backlog(struct job *job)
{
    if (!backlog_drain())
        return false;
    if (!job->has_backlog_turned)
        backlog_turn();
    job->has_backlog_turned = true;
    return backlog_drain();
}

static bool take_rings(struct job *job)
{
    struct thread *spare = threads_spare(false);
    if (!is_walking)
        next_thread = threads_first();
    is_walking = true;
    for (; next_thread; next_thread = next_thread->next)
        if (!drain_thread(job, next_thread))
            return false;
    // A thread's samples may all be in the spare ring.
    for (struct thread *thread = spare ? threads_first() : NULL; thread; thread = thread->next) {
        if (!batch_has_room(0))
            return false;
        if (atomic_load(&thread->has_samples))
            describe_thread(thread, batch_add);
    }
    is_walking = spare && !drain(job, &spare->ring, NULL);
    return !is_walking;
}

static bool take_samples(struct job *job)
{
    if (!take_backlog(job))
        return false;
    if (job->ending_thread) {
        if (!batch_has_room(0))
            return false;
        describe_thread(job->ending_thread, batch_add);
        return drain_thread(job, job->ending_thread);
    }
    if (job->extent == ALL_THREADS && !take_rings(job))
        return false;
    // Threads may have ended while an earlier batch was written.
    backlog_turn();
    backlog_drain();
    return true;
}

static void add_uncovered(uint64_t now)
{
    struct record record = {.type = RECORD_UNCOVERED, .uncovered.timestamp = now};
    for (frame_t routine; ledger_take_uncovered(&routine, &record.uncovered.cpu_ns);) {
        describe_routine(routine, &record.uncovered.routine_module,
                         &record.uncovered.routine_address);
        batch_add(&record);
    }
}

// Returns whether this is the job's last batch.
static bool fill_batch(struct job *job, struct record *status)
{
    bool is_last = job->extent == NO_SAMPLES || take_samples(job);
    uint64_t now = clock_now();
    // Samples never go out without the CPU time that they are part of, as a crash may follow.
    if (job->extent != NO_SAMPLES) {
        add_uncovered(now);
        status->status = ledger_take_status(now, is_last && job->end.kind);
        budget_take_status(&status->status);
        batch_add(status);
    }
    job->end.timestamp = now;
    if (is_last && job->end.kind)
        batch_add(&(struct record){.type = RECORD_END, .end = job->end});
    describe_process(batch_add_description);
    return is_last;
}

// Returns whether more is to come.
static bool write_batch(struct open_dump *dump, struct job *job)
{
    struct record status = {.type = RECORD_STATUS};
    store_lock();
    if (dump->header.file_id != last_file_id)
        describe_start_over();
    bool is_last = fill_batch(job, &status);
    store_unlock();

    job->failure = batch_write(dump);
    last_file_id = job->failure ? 0 : dump->header.file_id;
    last_file_size = (uint64_t)dump->status.st_size;
    if (job->failure) {
        store_lock();
        ledger_return_status(&status.status);
        budget_return_status(&status.status);
        store_unlock();
        dump_file_warn(dump, job->failure, job->is_quiet);
    }
    return !is_last && !job->failure;
}

static void write_job(struct open_dump *dump, void *argument)
{
    struct job *job = argument;
    if (dump->header.file_id == last_file_id && (uint64_t)dump->status.st_size < last_file_size) {
        log_warn(TOPIC_RESTART, "%s was cut short while it was being written; what was cut is lost",
                 dump_file_path());
        last_file_id = 0;
    }
    is_walking &= job->may_stop || job->extent != ALL_THREADS;
    while (write_batch(dump, job) && !(job->may_stop && budget_is_overdrawn()))
        continue;
}

static bool run(struct job job)
{
    int open_failure = dump_file_write(write_job, &job);
    // Being refused is a matter of this process's user, which others may not share.
    if (open_failure)
        dump_file_warn(NULL, open_failure, job.is_quiet && open_failure != -EACCES);
    log_print_delayed();
    return !open_failure && !job.failure;
}

// If a run's descendant cannot write from the start, the trouble is older than it and has been
// told.
bool flush_start(void)
{
    return run((struct job){.is_quiet = !process_is_first()});
}

bool flush_all(void)
{
    return run((struct job){.extent = ALL_THREADS});
}

bool flush_within_budget(void)
{
    return run((struct job){.extent = ALL_THREADS, .may_stop = true});
}

bool flush_ended(struct thread *thread)
{
    return run((struct job){.extent = ENDED_THREADS, .ending_thread = thread, .may_stop = true});
}

bool flush_end(enum end_kind kind, int exit_status)
{
    return run((struct job){.extent = ALL_THREADS,
                            .end = {.kind = kind, .exit_status = (uint8_t)exit_status}});
}

void flush_forget_thread(const struct thread *thread)
{
    if (next_thread == thread)
        next_thread = thread->next;
}

bool flush_has_samples(void)
{
    struct thread *spare = threads_spare(false);
    FOR_EACH_THREAD (thread)
        if (!thread_rings_are_empty(thread))
            return true;
    return !backlog_is_empty() || (spare && !ring_is_empty(&spare->ring));
}

void flush_after_fork(void)
{
    next_thread = NULL;
    is_walking = false;
    last_file_size = 0;
    batch_after_fork();
    backlog_after_fork();
    budget_after_fork();
    describe_after_fork();
    dump_file_after_fork();
}
