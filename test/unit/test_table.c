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

TEST(names_lose_their_middle_and_paths_their_start)
{
    ck_assert_str_eq(strchr(draw_table(39, LONG_NAME), '\n') + 1,
                     "100  name::s..ainer::insert  ..ame.c:12\n");
}

TEST(useful_columns_go_before_the_name_is_unreadable)
{
    ck_assert_str_eq(strchr(draw_table(38, LONG_NAME), '\n') + 1, "100  " LONG_NAME "\n");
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
