#include "base/file.h"
#include "base/intern.h"
#include "base/json.h"
#include "base/map.h"
#include "base/nearest.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "random.h"
#include "unit.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

TEST_LOOP(the_map_agrees_with_an_array, 4)
{
    enum {
        KEYS = 300
    };
    uint64_t seed = (uint64_t)_i, model[KEYS] = {0};
    struct map map = {0};
    for (uint64_t step = 1; step < 20000; step++) {
        uint32_t key = random_below(&seed, KEYS);
        const uint64_t *found = map_find(&map, key / 3, key % 3);
        if ((found ? *found : 0) != model[key])
            ck_abort_msg("wrong value at step %lu", step);
        model[key] = random_below(&seed, 2) ? step : 0;
        if (model[key])
            *map_at(&map, key / 3, key % 3) = step;
        else
            map_remove(&map, key / 3, key % 3);
    }
    size_t count = 0;
    for (const struct map_entry *entry = NULL; (entry = map_next(&map, entry)); count++)
        ck_assert_uint_eq(entry->value, model[entry->key * 3 + entry->subkey]);
    ck_assert_uint_eq(count, map.count);
    map_free(&map);
}

TEST(interned_keys_keep_their_numbers_and_places)
{
    struct interner interner = {0};
    const char *empty = intern_copy(&interner, "");
    for (uint32_t round = 0; round < 2; round++)
        for (uint32_t key = 1; key < 3000; key++)
            ck_assert_uint_eq(intern(&interner, &key, sizeof key), key);
    ck_assert_ptr_eq(intern_copy(&interner, ""), empty);
    ck_assert_uint_eq(interner_find(&interner, "absent", 6), INTERN_ABSENT);
    interner_free(&interner);
}

static const struct {
    const char *raw, *safe, *json;
} texts[] = {
    {"std::map<a, b>", "std::map<a, b>", "\"std::map<a, b>\""},
    {"\xc3\xa9\xf0\x9f\x94\xa5", "\xc3\xa9\xf0\x9f\x94\xa5", "\"\xc3\xa9\xf0\x9f\x94\xa5\""},
    {"a\n\033[2J", "a\\x0a\\x1b[2J", "\"a\\u000a\\u001b[2J\""},
    {"\"\\</script><!--", "\"\\</script><!--", "\"\\\"\\\\\\u003c/script>\\u003c!--\""},
    {"\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\""},                        // a terminal's CSI
    {"\xe2\x80\xa8", "\\xe2\\x80\\xa8", "\"\\u2028\""},               // a line separator
    {"\xc0\xaf", "\\xc0\\xaf", "\"\\\\xc0\\\\xaf\""},                 // overlong
    {"\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\\\xed\\\\xa0\\\\x80\""}, // a surrogate
    {"x\xe2\x82", "x\\xe2\\x82", "\"x\\\\xe2\\\\x82\""},              // cut short
};

TEST_LOOP(any_bytes_become_plain_text, COUNT_OF(texts))
{
    struct buffer safe = {0};
    text_append_safe(&safe, texts[_i].raw);
    ck_assert_str_eq(buffer_text(&safe), texts[_i].safe);
    buffer_free(&safe);

    char written[64] = "";
    struct json json = {.out = fmemopen(written, sizeof written, "w")};
    json_string(&json, NULL, texts[_i].raw);
    fclose(json.out);
    ck_assert_str_eq(written, texts[_i].json);
}

TEST(fitted_text_never_exceeds_its_columns)
{
    const char *text = "a\xe6\xbc\xa2\xe5\xad\x97\tz"; // two wide characters and an escape
    ck_assert_uint_eq(text_width(text), 10);
    for (size_t columns = 0; columns < 12; columns++) {
        struct buffer start = {0}, end = {0};
        size_t start_width = text_append_fitted(&start, text, columns);
        size_t end_width = text_append_fitted_end(&end, text, columns);
        ck_assert(start_width <= columns && start_width == text_width(buffer_text(&start)));
        ck_assert(end_width <= columns && end_width == text_width(buffer_text(&end)));
        buffer_free(&start);
        buffer_free(&end);
    }
}

#define ASSERT_TEXT(quantity, expected) ck_assert(strcmp((quantity).text, expected) == 0)

TEST(quantities_round_into_the_next_unit)
{
    ASSERT_TEXT(format_duration(999), "999 ns");
    ASSERT_TEXT(format_duration(9996), "10.0 us");
    ASSERT_TEXT(format_duration(999600), "1.00 ms");
    ASSERT_TEXT(format_duration(4210 * NS_PER_SECOND), "4210 s");
    ASSERT_TEXT(format_bytes(1536), "1.50 KiB");
    ASSERT_TEXT(format_count(UINT64_MAX), "18,446,744,073,709,551,615");
    ASSERT_TEXT(format_percent(1, 10000), "<0.1%");
    ASSERT_TEXT(format_percent(0, 0), "0.0%");
}

static const char *suggestion_for(const char *typed)
{
    static const char *const names[] = {"record", "report", "top", "parse_header", "parse"};
    struct nearest nearest = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        nearest_consider(&nearest, names[i]);
    return nearest.best;
}

TEST(only_plausible_slips_get_a_suggestion)
{
    ck_assert_str_eq(suggestion_for("reprot"), "report");
    ck_assert_str_eq(suggestion_for("HEADER"), "parse_header");
    ck_assert_ptr_null(suggestion_for("frobnicate"));
    ck_assert_ptr_null(suggestion_for("x"));
}

static bool write_output(const char *path, size_t size, char filler)
{
    struct output output;
    struct error err;
    ck_assert(output_open(&output, path, &err));
    for (size_t i = 0; i < size; i++)
        fputc(filler, output.stream);
    return output_commit(&output, &err);
}

static void assert_content(const char *path, const char *expected)
{
    struct buffer content = {0};
    struct error err;
    ck_assert(file_read_whole(path, 100, &content, &err));
    ck_assert_str_eq(buffer_text(&content), expected);
    buffer_free(&content);
}

TEST(a_failed_write_leaves_the_old_file_and_nothing_else)
{
    ck_assert(write_output("out", 3, 'a'));
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    ck_assert(!write_output("out", 2 << 20, 'b'));
    assert_content("out", "aaa");
    glob_t found;
    ck_assert_int_eq(glob(".sampler*", 0, NULL, &found), GLOB_NOMATCH);
}

TEST(a_replaced_file_keeps_its_mode_and_its_links)
{
    ck_assert(write_output("out", 3, 'a') && chmod("out", 0604) == 0 &&
              symlink("out", "link") == 0);
    ck_assert(write_output("link", 2, 'b'));
    assert_content("out", "bb");
    struct stat status;
    ck_assert(stat("out", &status) == 0 && (status.st_mode & 0777) == 0604);
}

TEST(a_fifo_is_refused_without_waiting)
{
    struct error err;
    ck_assert_int_eq(mkfifo("fifo", 0600), 0);
    ck_assert_int_eq(file_open_regular("fifo", O_RDONLY, NULL, &err), -1);
    ck_assert_str_eq(err.message, "fifo: not a regular file");
}
