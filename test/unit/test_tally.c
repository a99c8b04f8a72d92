#include "base/buffer.h"
#include "base/file.h"
#include "health/assess.h"
#include "recording/contents.h"
#include "unit.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    PROCESSES = 30,
    THREADS = 10,
    STACKS = 200,
    SAMPLES = PROCESSES * THREADS * STACKS,
    TICK_NS = 4000000,
};

static struct buffer dump;

static void append_record(uint64_t image, struct record record)
{
    static uint8_t chunk[CHUNK_HEADER_SIZE + CHUNK_MAX_PAYLOAD];
    struct writer w = {.data = chunk + CHUNK_HEADER_SIZE, .size = CHUNK_MAX_PAYLOAD};
    record_encode(&w, &record);
    chunk_seal(chunk, (uint32_t)w.offset, image);
    buffer_append(&dump, chunk, CHUNK_HEADER_SIZE + w.offset);
}

static uint64_t no_bias(unsigned module)
{
    (void)module;
    return 0;
}

static void append_thread(uint64_t image, struct sample sample)
{
    static uint8_t block[STACKS * 64];
    static struct block_encoder encoder;
    frame_t kept, leaf;
    struct writer w = {.data = block, .size = sizeof block};
    append_record(image,
                  (struct record){RECORD_THREAD, .thread = {.tid = sample.tid, .timestamp = 1}});
    block_encoder_init(&encoder, no_bias, &kept, 1);
    sample.flags = SAMPLE_UPDATE_STATS | SAMPLE_LEAF_FRAME_IS_KNOWN;
    sample.stack = &leaf;
    sample.frames_count = 1;
    for (unsigned i = 0; i < STACKS; i++) {
        leaf = frame_make(FRAME_EXACT, 1, 0x1000 + i);
        sample.allocation_id = sample.event == EVENT_ALLOC ? sample.tid * STACKS + i : 0;
        block_encode(&encoder, &sample, &w);
    }
    append_record(image, (struct record){RECORD_SAMPLES, .body = {block, w.offset}});
}

// Every thread of every process has one sample of each event in each stack.
static void write_dump(unsigned events, uint64_t weight)
{
    uint8_t header[DUMP_HEADER_SIZE];
    dump_header_encode(&(struct dump_header){.version = DUMP_VERSION, .run_id = 1}, header);
    buffer_append(&dump, header, sizeof header);
    for (uint32_t pid = 100; pid <= 100 * PROCESSES; pid += 100) {
        struct process_record process = {.pid = pid,
                                         .flags = PROCESS_KEEPS_BOOKS,
                                         .events = events,
                                         .requested_hz = 250,
                                         .tick_hz = 250};
        append_record(pid, (struct record){RECORD_PROCESS, .process = process});
        for (uint32_t tid = pid; tid < pid + THREADS; tid++)
            for (unsigned event = 0; event < EVENT_COUNT; event++)
                if (events >> event & 1)
                    append_thread(pid, (struct sample){
                                           .weight = weight, .tid = tid, .event = (uint8_t)event});
    }
    int fd = open("sampler.data", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ck_assert(file_write_all(fd, dump.data, dump.size));
    close(fd);
    buffer_free(&dump);
}

static struct profile *load(const struct selection *selection, struct needs needs)
{
    struct error err;
    struct profile *profile = assessed_profile_load(
        &(struct recording_request){.selection = selection, .needs = needs}, &err);
    ck_assert_msg(profile, "%s", err.message);
    return profile;
}

static const struct tally *tally_of(const struct profile *profile)
{
    return &profile->owned_recording->tally;
}

static const enum profile_event written[] = {PROFILE_DEFAULT, PROFILE_CPU,  PROFILE_WALL,
                                             PROFILE_ALLOC,   PROFILE_LIVE, PROFILE_PEAK,
                                             PROFILE_LOCK};

TEST_LOOP(rows_follow_the_stacks_and_not_the_threads_or_the_other_events, COUNT_OF(written))
{
    write_dump(1 << EVENT_CPU | 1 << EVENT_WALL | 1 << EVENT_ALLOC | 1 << EVENT_LOCK, TICK_NS);
    struct selection selection = {.event = written[_i]};
    struct profile *profile = load(&selection, needs_only(0));
    ck_assert_uint_eq(profile->total.weight, (uint64_t)SAMPLES * TICK_NS);
    ck_assert_uint_eq(profile->rows.count, STACKS);
    ck_assert_uint_eq(tally_of(profile)->amounts.count, STACKS);
    ck_assert_uint_eq(tally_of(profile)->heap.allocations.count,
                      written[_i] == PROFILE_LIVE ? SAMPLES : 0);
    ck_assert(!tally_of(profile)->is_replay);
    profile_destroy(profile);
}

TEST(pooled_samples_of_many_threads_are_summed_in_a_replay)
{
    write_dump(1 << EVENT_CPU, TICK_NS / 2);
    struct profile *profile = load(NULL, needs_only(0));
    ck_assert(tally_of(profile)->is_replay);
    ck_assert_uint_eq(tally_of(profile)->amounts.count, STACKS);
    ck_assert_uint_eq(profile->total.samples, SAMPLES);
    for (size_t i = 0; i < STACKS; i++)
        ck_assert_uint_eq(profile->rows.items[i].amount.weight,
                          (uint64_t)PROCESSES * THREADS * TICK_NS / 2);
    profile_destroy(profile);
}

TEST_LOOP(a_selector_only_splits_the_rows_in_two, 2)
{
    write_dump(1 << EVENT_CPU, TICK_NS);
    struct selection selection = {0};
    if (_i)
        array_push(&selection.pids, 200);
    else
        array_push(&selection.threads, "203");
    struct profile *profile = load(&selection, needs_only(0));
    ck_assert_uint_eq(profile->total.samples, _i ? THREADS * STACKS : STACKS);
    ck_assert_uint_eq(profile->unfiltered_weight, (uint64_t)SAMPLES * TICK_NS);
    ck_assert_uint_eq(tally_of(profile)->amounts.count, (size_t)2 * STACKS);
    profile_destroy(profile);
    selection_free(&selection);
}

TEST_LOOP(a_view_without_stacks_has_a_row_for_each_of_its_own, 2)
{
    write_dump(1 << EVENT_CPU, TICK_NS);
    struct needs needs = needs_only(_i ? TRAIT_THREAD : TRAIT_PROCESS);
    needs.no_stacks = true;
    struct profile *profile = load(NULL, needs);
    ck_assert_uint_eq(profile->processes.count, PROCESSES);
    ck_assert_uint_eq(tally_of(profile)->amounts.count, _i ? PROCESSES * THREADS : PROCESSES);
    ck_assert_uint_eq(profile->total.samples, SAMPLES);
    profile_destroy(profile);
}

TEST(a_request_that_leaves_nothing_out_tells_every_thread_apart)
{
    write_dump(1 << EVENT_CPU, TICK_NS / 2);
    struct profile *profile = load(NULL, (struct needs){0});
    ck_assert_uint_eq(profile->rows.count, SAMPLES);
    profile_destroy(profile);
}
