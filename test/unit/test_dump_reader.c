#include "base/buffer.h"
#include "base/file.h"
#include "dump/set.h"
#include "random.h"
#include "unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    CHUNKS = 6
};

// Chunk number N holds one name record with the id N.
static struct buffer dump;
static size_t starts[CHUNKS + 1];

static void append_run_header(uint64_t run_id, uint64_t file_id)
{
    uint8_t bytes[DUMP_HEADER_SIZE];
    dump_header_encode(
        &(struct dump_header){.version = DUMP_VERSION, .run_id = run_id, .file_id = file_id},
        bytes);
    buffer_append(&dump, bytes, sizeof bytes);
}

static void append_header(uint64_t file_id)
{
    append_run_header(1, file_id);
}

static void append_chunk(uint64_t id, size_t text_size)
{
    static uint8_t text[CHUNK_MAX_PAYLOAD - 16], chunk[CHUNK_HEADER_SIZE + CHUNK_MAX_PAYLOAD];
    struct writer w = {.data = chunk + CHUNK_HEADER_SIZE, .size = CHUNK_MAX_PAYLOAD};
    record_encode(&w, &(struct record){.type = RECORD_NAME, .name = {id, {text, text_size}}});
    chunk_seal(chunk, (uint32_t)w.offset, 100 + id);
    buffer_append(&dump, chunk, CHUNK_HEADER_SIZE + w.offset);
}

static void make_dump(uint64_t seed)
{
    append_header(1);
    for (size_t id = 0; id < CHUNKS; id++) {
        starts[id] = dump.size;
        append_chunk(id, random_below(&seed, 90));
    }
    starts[CHUNKS] = dump.size;
}

static void save(size_t size)
{
    int fd = open("dump", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ck_assert(file_write_all(fd, dump.data, size) && ftruncate(fd, (off_t)size) == 0);
    close(fd);
}

// A bit for each chunk read.
static unsigned read_on(struct dump_set *set)
{
    unsigned seen = 0;
    for (struct record record; dump_set_next(set, &record); seen |= 1U << record.name.id)
        ck_assert(record.type == RECORD_NAME && seen >> record.name.id == 0 &&
                  set->files.items[set->current].image_id == 100 + record.name.id);
    return seen;
}

static bool open_dump(struct dump_set *set)
{
    char name[] = "dump", *names[] = {name};
    struct error err;
    bool is_open = dump_set_open(set, names, 1, &err);
    ck_assert(is_open || strncmp(err.message, "dump: ", 6) == 0);
    return is_open;
}

struct outcome {
    bool is_open;
    unsigned seen;
    uint64_t damaged, tail_bytes;
};

static struct outcome read_dump(size_t size)
{
    struct dump_set set;
    save(size);
    if (!open_dump(&set))
        return (struct outcome){0};
    unsigned seen = read_on(&set);
    struct outcome outcome = {true, seen, set.files.items[0].damage.chunks,
                              set.files.items[0].tail_bytes};
    dump_set_close(&set);
    return outcome;
}

static size_t chunks_before(size_t offset)
{
    size_t count = 0;
    while (count < CHUNKS && starts[count + 1] <= offset)
        count++;
    return count;
}

#define FIRST(count) ((1U << (count)) - 1)

TEST_LOOP(cut_at_any_byte_it_yields_every_whole_chunk, 2)
{
    make_dump((uint64_t)_i);
    for (size_t cut = 0; cut <= dump.size; cut++) {
        struct outcome outcome = read_dump(cut);
        ck_assert_int_eq(outcome.is_open, cut >= DUMP_HEADER_SIZE);
        ck_assert_uint_eq(outcome.seen, FIRST(chunks_before(cut)));
        ck_assert(!outcome.is_open || outcome.tail_bytes == cut - starts[chunks_before(cut)]);
    }
}

TEST_LOOP(any_changed_byte_costs_just_its_chunk, 2)
{
    uint64_t seed = (uint64_t)_i;
    make_dump(seed);
    for (size_t at = 0; at < dump.size; at++) {
        char original = dump.data[at];
        dump.data[at] = (char)(original + 1 + (int)random_below(&seed, 255));
        struct outcome outcome = read_dump(dump.size);
        dump.data[at] = original;
        bool is_version = at >= DUMP_MAGIC_SIZE && at < DUMP_MAGIC_SIZE + 4;
        bool is_control = at >= DUMP_CONTROL_OFFSET && at < DUMP_HEADER_SIZE;
        unsigned lost = at < DUMP_HEADER_SIZE ? 0 : 1U << chunks_before(at);
        if (is_version && !outcome.is_open)
            continue;
        ck_assert_uint_eq(outcome.seen, FIRST(CHUNKS) & ~lost);
        ck_assert_uint_eq(outcome.damaged, !is_control);
    }
}

TEST(chunks_after_a_torn_write_are_found)
{
    for (size_t kept = 1; kept < 200; kept++) {
        buffer_truncate(&dump, 0);
        append_header(1);
        append_chunk(0, 5000);
        buffer_truncate(&dump, DUMP_HEADER_SIZE + kept);
        append_chunk(1, 10);
        append_chunk(2, kept % 2 ? 10 : 9000);
        struct outcome outcome = read_dump(dump.size);
        ck_assert(outcome.seen == 6 && outcome.damaged == 1);
    }
}

TEST(a_header_among_the_chunks_is_no_damage)
{
    append_chunk(0, 10);
    append_header(1);
    append_chunk(1, 10);
    append_header(1);
    append_chunk(2, 10);
    struct outcome outcome = read_dump(dump.size);
    ck_assert(outcome.seen == FIRST(3) && outcome.damaged == 0);
}

TEST(chunks_of_the_largest_size_are_read)
{
    append_header(1);
    for (uint64_t id = 0; id < CHUNKS; id++)
        append_chunk(id, id % 2 ? CHUNK_MAX_PAYLOAD - 16 : 100000);
    ck_assert_uint_eq(read_dump(dump.size).seen, FIRST(CHUNKS));
}

// Summing each claimed payload would come to 200 GB, and run into the test's time limit.
TEST(a_file_of_false_chunk_headers_takes_linear_time)
{
    static uint8_t chunk[CHUNK_HEADER_SIZE + CHUNK_MAX_PAYLOAD];
    chunk_seal(chunk, CHUNK_MAX_PAYLOAD, 1);
    append_header(1);
    while (dump.size < 5 << 20)
        buffer_append(&dump, chunk, CHUNK_HEADER_SIZE);
    append_chunk(0, 10);
    struct outcome outcome = read_dump(dump.size);
    ck_assert(outcome.seen == 1 && outcome.damaged > 0);
}

TEST(a_growing_file_yields_each_chunk_once_it_is_whole)
{
    make_dump(3);
    save(DUMP_HEADER_SIZE);
    struct dump_set set;
    ck_assert(open_dump(&set));
    for (size_t size = DUMP_HEADER_SIZE + 1; size <= dump.size; size++) {
        save(size);
        dump_set_refresh(&set);
        ck_assert_uint_eq(read_on(&set),
                          FIRST(chunks_before(size)) - FIRST(chunks_before(size - 1)));
    }
    ck_assert_uint_eq(set.files.items[0].damage.chunks, 0);
    dump_set_close(&set);
}

TEST(rewinding_repeats_the_same_records_though_the_file_grew)
{
    make_dump(4);
    save(starts[2]);
    struct dump_set set;
    ck_assert(open_dump(&set));
    ck_assert_uint_eq(read_on(&set), FIRST(2));
    save(dump.size);
    dump_set_rewind(&set);
    ck_assert_uint_eq(read_on(&set), FIRST(2));
    dump_set_close(&set);
}

TEST_LOOP(a_file_that_was_truncated_or_moved_is_followed, 2)
{
    make_dump(5);
    save(starts[1]);
    struct dump_set set;
    ck_assert(open_dump(&set));
    ck_assert_uint_eq(read_on(&set), 1);

    ck_assert(_i == 0 || rename("dump", "moved") == 0);
    buffer_truncate(&dump, 0);
    append_header(2);
    append_chunk(4, 500);
    save(dump.size);
    dump_set_refresh(&set);
    ck_assert_uint_eq(read_on(&set), 1 << 4);
    dump_set_close(&set);
}

// Runs 1 to 3, with two chunks each.
static void make_appended_dump(void)
{
    uint64_t seed = 7;
    for (size_t id = 0; id < CHUNKS; id++) {
        if (id % 2 == 0)
            append_run_header(id / 2 + 1, id + 1);
        starts[id] = dump.size;
        append_chunk(id, random_below(&seed, 90));
    }
    starts[CHUNKS] = dump.size;
}

static unsigned read_run(const struct dump_run *run)
{
    struct dump_set set;
    dump_set_open_run(&set, run);
    dump_set_grow(&set);
    unsigned seen = read_on(&set);
    ck_assert_uint_eq(set.files.items[0].header.run_id, run->id);
    dump_set_rewind(&set);
    ck_assert_uint_eq(read_on(&set), seen);
    dump_set_close(&set);
    return seen;
}

TEST(each_record_of_an_appended_dump_has_the_header_of_its_run)
{
    make_appended_dump();
    save(dump.size);
    struct dump_set set;
    ck_assert(open_dump(&set));
    for (int pass = 0; pass < 2; pass++, dump_set_rewind(&set)) {
        size_t count = 0;
        for (struct record record; dump_set_next(&set, &record); count++)
            ck_assert_uint_eq(dump_file_run(&set.files.items[0])->run_id, record.name.id / 2 + 1);
        ck_assert_uint_eq(count, CHUNKS);
    }
    dump_set_close(&set);
}

TEST(wherever_an_appended_dump_is_cut_each_run_gives_its_own_whole_chunks)
{
    make_appended_dump();
    for (size_t size = starts[1]; size <= dump.size; size++) {
        save(size);
        struct dump_set set;
        ck_assert(open_dump(&set));
        unsigned all = read_on(&set), whole = 0, of_runs = 0;
        for (size_t id = 0; id < CHUNKS; id++)
            whole |=
                (unsigned)(starts[id + 1] - (id % 2 && id + 1 < CHUNKS ? DUMP_HEADER_SIZE : 0) <=
                           size)
                << id;
        struct dump_runs runs = dump_set_runs(&set);
        for (size_t i = 0; i < runs.count; i++) {
            unsigned seen = read_run(&runs.items[i]);
            ck_assert_uint_eq(seen, whole & 3U << 2 * i);
            of_runs |= seen;
        }
        ck_assert(all == whole && of_runs == whole);
        array_free(&runs);
        dump_set_close(&set);
    }
}
