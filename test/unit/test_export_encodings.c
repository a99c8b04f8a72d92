#include "export/deflate.h"
#include "export/html/base64.h"
#include "export/protobuf.h"
#include "unit.h"

#include <string.h>
#include <zlib.h>

static const char *const base64_cases[][2] = {
    {"", ""}, {"a", "YQ=="}, {"ab", "YWI="}, {"abc", "YWJj"}, {"\xfb\xff\xfe\x01", "+//+AQ=="},
};

TEST_LOOP(base64_pads_each_length, COUNT_OF(base64_cases))
{
    struct buffer data = {0}, text = {0};
    buffer_append_text(&data, base64_cases[_i][0]);
    base64_append(&text, &data);
    ck_assert_str_eq(buffer_text(&text), base64_cases[_i][1]);
    buffer_free(&text);
    buffer_free(&data);
}

TEST(protobuf_leaves_out_a_zero_but_keeps_an_empty_string)
{
    struct buffer message = {0}, inner = {0};
    protobuf_number(&inner, 1, 0);
    protobuf_number(&inner, 2, 300);
    protobuf_move(&message, 4, &inner);
    protobuf_move(&message, 6, &inner);

    const uint8_t expected[] = {0x22, 3, 0x10, 0xac, 0x02, 0x32, 0};
    ck_assert_uint_eq(message.size, sizeof expected);
    ck_assert_mem_eq(message.data, expected, sizeof expected);
    buffer_free(&inner);
    buffer_free(&message);
}

// Around the size of the pieces that go in and come out.
static const size_t deflate_sizes[] = {0, 1, 65535, 65536, 65537, 300000};

TEST_LOOP(deflate_keeps_data_that_does_not_compress, COUNT_OF(deflate_sizes))
{
    struct buffer data = {0}, compressed = {0};
    for (uint64_t state = 1; data.size < deflate_sizes[_i];) {
        state = state * 6364136223846793005ULL + 1;
        buffer_append_char(&data, (char)(state >> 56));
    }
    deflate_append(&compressed, &data, DEFLATE_ZLIB);

    uLongf size = data.size + 1;
    Bytef *restored = mem_alloc(size, 1);
    ck_assert_int_eq(uncompress(restored, &size, (Bytef *)compressed.data, compressed.size), Z_OK);
    ck_assert_uint_eq(size, data.size);
    ck_assert(memcmp(restored, buffer_text(&data), size) == 0);
    free(restored);
    buffer_free(&compressed);
    buffer_free(&data);
}
