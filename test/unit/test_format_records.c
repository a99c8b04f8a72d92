#include "format/checksum.h"
#include "format/container.h"
#include "format/records.h"
#include "random.h"
#include "unit.h"

#include <zlib.h>

static uint8_t encoded[4096];

static struct bytes encode(const struct record *record)
{
    struct writer w = {.data = encoded, .size = sizeof encoded};
    record_encode(&w, record);
    ck_assert_uint_eq(w.offset, record_size(record));
    return (struct bytes){encoded, w.offset};
}

static bool decode(struct bytes bytes, struct record *ret)
{
    struct cursor c = cursor_over(bytes);
    return record_decode(&c, ret);
}

static bool is_text(struct bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

TEST(numbers_of_every_width_come_back)
{
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        uint64_t value = i ? random_of_any_width(&seed) : UINT64_MAX;
        struct writer w = {.data = encoded, .size = VARINT_MAX_SIZE};
        writer_varint(&w, value);
        struct cursor c = cursor_over((struct bytes){encoded, w.offset});
        ck_assert(cursor_varint(&c) == value && !c.failed && c.offset == varint_size(value));
        ck_assert_uint_eq(zigzag_decode(zigzag_encode(value)), value);
    }
}

TEST(a_number_without_an_end_fails)
{
    memset(encoded, 0x80, sizeof encoded);
    struct cursor c = cursor_over((struct bytes){encoded, sizeof encoded});
    ck_assert(cursor_varint(&c) == 0 && c.failed && c.offset == VARINT_MAX_SIZE);
}

TEST(the_checksum_is_zlibs)
{
    uint64_t seed = 2;
    for (size_t i = 0; i < sizeof encoded; i++)
        encoded[i] = (uint8_t)random_next(&seed);
    for (unsigned size = 0; size < 300; size++)
        ck_assert_uint_eq(checksum_of(encoded + size, size), crc32(0, encoded + size, size));
}

TEST_LOOP(status_records_come_back, 10)
{
    uint64_t seed = (uint64_t)_i, numbers[sizeof(struct status_record) / sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = random_of_any_width(&seed);
    struct record record = {.type = RECORD_STATUS}, back;
    memcpy(&record.status, numbers, sizeof numbers);
    ck_assert(decode(encode(&record), &back));
    ck_assert_mem_eq(&back.status, numbers, sizeof numbers);
}

TEST(a_record_comes_back_whole_or_not_at_all)
{
    struct record back, record = {.type = RECORD_MODULE,
                                  .module = {.id = 3,
                                             .bias = UINT64_MAX,
                                             .file_mtime_ns = 9,
                                             .build_id = bytes_of_text("\xab\xcd"),
                                             .path = bytes_of_text("/lib/libz.so")}};
    struct bytes bytes = encode(&record);
    ck_assert(decode(bytes, &back));
    ck_assert(back.module.id == 3 && back.module.bias == UINT64_MAX &&
              back.module.file_mtime_ns == 9);
    ck_assert(is_text(back.module.build_id, "\xab\xcd") &&
              is_text(back.module.path, "/lib/libz.so"));
    while (bytes.size--)
        ck_assert(!decode(bytes, &back));
}

TEST(fields_of_a_later_release_are_ignored)
{
    static const uint8_t bytes[] = {RECORD_NAME, 8, 2, 5, 77, 2, 'g', 'c', 1, '?'};
    struct record record;
    ck_assert(decode((struct bytes){bytes, sizeof bytes}, &record));
    ck_assert(record.name.id == 5 && is_text(record.name.text, "gc"));
}

TEST(fields_that_an_earlier_release_lacked_are_zero)
{
    static const uint8_t bytes[] = {RECORD_THREAD, 2, 1, 42};
    struct record record;
    ck_assert(decode((struct bytes){bytes, sizeof bytes}, &record));
    ck_assert(record.thread.tid == 42 && record.thread.timestamp == 0 &&
              record.thread.name.size == 0);
}

TEST(a_count_beyond_the_record_fails_at_once)
{
    static const uint8_t bytes[] = {RECORD_END, 9, 255, 255, 255, 255, 255, 255, 255, 255, 127};
    struct record record;
    ck_assert(!decode((struct bytes){bytes, sizeof bytes}, &record));
}

static const struct dump_header header = {.version = DUMP_VERSION,
                                          .flags = 1,
                                          .run_id = 2,
                                          .file_id = 3,
                                          .start_realtime_ns = 4,
                                          .start_monotonic_ns = 5,
                                          .end_realtime_ns = 6,
                                          .first_pid = 7,
                                          .sequence = 8,
                                          .control = 9};

TEST(the_header_comes_back)
{
    struct dump_header back;
    dump_header_encode(&header, encoded);
    ck_assert_int_eq(dump_header_decode((struct bytes){encoded, DUMP_HEADER_SIZE}, &back),
                     DUMP_HEADER_VALID);
    ck_assert_mem_eq(&back, &header, sizeof header);
    for (size_t size = 0; size < DUMP_HEADER_SIZE; size++)
        ck_assert_int_eq(dump_header_decode((struct bytes){encoded, size}, &back), DUMP_HEADER_CUT);
}

TEST(only_the_control_word_of_a_header_may_change)
{
    for (size_t bit = 0; bit < DUMP_HEADER_SIZE * 8; bit++) {
        struct dump_header back;
        dump_header_encode(&header, encoded);
        encoded[bit / 8] ^= (uint8_t)(1 << bit % 8);
        enum dump_header_status status =
            dump_header_decode((struct bytes){encoded, DUMP_HEADER_SIZE}, &back);
        ck_assert_int_eq(status == DUMP_HEADER_VALID, bit / 8 >= DUMP_CONTROL_OFFSET);
    }
}

TEST(a_chunk_past_the_size_limit_is_refused)
{
    static uint8_t chunk[CHUNK_HEADER_SIZE + CHUNK_MAX_PAYLOAD + 1];
    struct chunk_header back;
    chunk_seal(chunk, CHUNK_MAX_PAYLOAD, 77);
    ck_assert(chunk_header_decode(chunk, &back));
    ck_assert(back.payload_size == CHUNK_MAX_PAYLOAD && back.image_id == 77);
    chunk_seal(chunk, CHUNK_MAX_PAYLOAD + 1, 77);
    ck_assert(!chunk_header_decode(chunk, &back));
}
