#include "base/text.h"
#include "unit.h"
#include "views/table.h"

#include <string.h>

static char drawn[4096];

static struct canvas open_canvas(size_t columns)
{
    return (struct canvas){.out = fmemopen(drawn, sizeof drawn, "w"), .columns = columns};
}

static const char *draw_table(size_t columns, const char *name)
{
    struct canvas canvas = open_canvas(columns);
    struct table table = {0};
    table_add_column(&table, "N", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Sum", COLUMN_NUMBER, COLUMN_EXTRA);
    table_add_column(&table, "Name", COLUMN_NAME, COLUMN_ESSENTIAL);
    table_add_column(&table, "Empty", COLUMN_TEXT, COLUMN_USEFUL);
    table_add_column(&table, "Line", COLUMN_PATH, COLUMN_USEFUL);
    table_add(&table, STYLE_PLAIN, "100");
    table_add(&table, STYLE_PLAIN, "7");
    table_add_cell(&table, (struct cell){.text = name, .note = "(note)"});
    table_add(&table, STYLE_PLAIN, "");
    table_add(&table, STYLE_PLAIN, "long_file_name.c:12");
    table_flush(&table, &canvas);
    ck_assert_uint_eq(canvas.rows_used, 2);
    fclose(canvas.out);
    return drawn;
}

#define LONG_NAME "name::space::Container::insert"

TEST(with_room_everything_shows_but_empty_columns)
{
    ck_assert_str_eq(draw_table(80, "f"), "  N  Sum  Name      Line\n"
                                          "100    7  f (note)  long_file_name.c:12\n");
}

TEST(notes_and_extra_columns_go_before_anything_is_cut)
{
    ck_assert_str_eq(strchr(draw_table(56, LONG_NAME), '\n') + 1,
                     "100  " LONG_NAME "  long_file_name.c:12\n");
}

static const char *const cut_names[][2] = {
    {LONG_NAME, "..:Container::insert"},
    {"a_plain_name_that_is_too_long", "a_plain_name_that_.."},
    {"Cart::add(int, void (*)(int)) const", "Cart::add(int, voi.."},
    {LONG_NAME " (libfoo.so)", "..ontainer::insert.."},
    {"(anonymous namespace)::Parser::run", "..pace)::Parser::run"},
    {"liblong_library.so.1+0x15b00", "..brary.so.1+0x15b00"},
};

TEST_LOOP(names_and_paths_keep_what_says_most, COUNT_OF(cut_names))
{
    char expected[80];
    snprintf(expected, sizeof expected, "100  %s  ..ame.c:12\n", cut_names[_i][1]);
    ck_assert_str_eq(strchr(draw_table(37, cut_names[_i][0]), '\n') + 1, expected);
}

TEST(modules_are_abbreviated_before_they_are_cut)
{
    static const char *const names[] = {"libpython3.11.so.1.0", "_json.cpython-311.so", "app.v2"};
    struct canvas canvas = open_canvas(18);
    struct table table = {0};
    table_add_column(&table, "N", COLUMN_NUMBER, COLUMN_ESSENTIAL);
    table_add_column(&table, "Module", COLUMN_MODULE, COLUMN_USEFUL);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        table_add(&table, STYLE_PLAIN, "1");
        table_add(&table, STYLE_PLAIN, names[i]);
    }
    table_flush(&table, &canvas);
    fclose(canvas.out);
    ck_assert_str_eq(drawn, "N  Module\n1  libpython3.11\n1  _json\n1  app.v2\n");
}

TEST(useful_columns_go_before_the_name_is_unreadable)
{
    ck_assert_str_eq(strchr(draw_table(36, LONG_NAME), '\n') + 1, "100  " LONG_NAME "\n");
}

static void assert_lines_fit(size_t columns)
{
    ck_assert_ptr_null(strchr(drawn, '\033'));
    for (char *rest = drawn, *line; (line = strsep(&rest, "\n"));)
        ck_assert_uint_le(text_width(line), columns);
}

TEST(nothing_overflows_at_any_width)
{
    static const char awkward[] = "界界界界界\033[2J\xff界界界界界界界界 e\xcc\x81 end";
    for (size_t columns = 1; columns < 90; columns++) {
        draw_table(columns, awkward);
        assert_lines_fit(columns);
        struct canvas canvas = open_canvas(columns);
        canvas_paragraph(&canvas, STYLE_PLAIN, "%s", awkward);
        fclose(canvas.out);
        assert_lines_fit(columns);
    }
}

TEST(a_paragraph_breaks_at_spaces_and_within_overlong_words)
{
    struct canvas canvas = open_canvas(10);
    canvas_paragraph(&canvas, STYLE_PLAIN, "one two three /a/very/long/path x");
    fclose(canvas.out);
    ck_assert_str_eq(drawn, "one two\n  three\n  /a/very/\n  long/pat\n  h x\n");
    ck_assert_uint_eq(canvas.rows_used, 5);
}
