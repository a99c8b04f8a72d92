// Aligned columns that give way gracefully when the terminal is narrow.
#ifndef VIEWS_TABLE_H
#define VIEWS_TABLE_H

#include "base/arena.h"
#include "base/array.h"
#include "views/canvas.h"

enum column_kind {
    COLUMN_NUMBER, // right-aligned and never cut
    COLUMN_TEXT,   // loses its end
    COLUMN_MODULE, // loses ".so" and its version first
    COLUMN_NAME,   // loses its signature, then its namespaces, or else its end
    COLUMN_PATH,   // loses its start
};

enum column_need {
    COLUMN_ESSENTIAL,
    COLUMN_USEFUL, // left out if it is empty, or if the others would become unreadable
    COLUMN_EXTRA,  // left out if it is empty, or if anything would have to be cut for it
};

struct column {
    const char *title;
    enum column_kind kind;
    enum column_need need;
};

struct cell {
    const char *branches; // tree lines before the text, which is then a name; may be NULL
    const char *text;
    const char *note; // faint, after the text, if there is room; may be NULL
    enum style style;
    bool wraps; // in the last column: goes on in the next lines instead of being cut
};

enum {
    TABLE_MAX_COLUMNS = 12
};

// A zeroed table is empty. Add the columns, then the cells from left to right, row by row.
struct table {
    struct column columns[TABLE_MAX_COLUMNS];
    size_t column_count;
    ARRAY(struct cell) cells;
    size_t selected_row; // counted from 1; 0 is none
    size_t marked_row;   // likewise
    struct arena texts;
};

void table_add_column(struct table *table, const char *title, enum column_kind kind,
                      enum column_need need);
// Both copy the texts.
void table_add_cell(struct table *table, struct cell cell);
void table_add(struct table *table, enum style style, const char *text);
// Marks the next row for the canvas, in place of any earlier one.
void table_mark_row(struct table *table);
// Fills the rest of the row with empty cells.
void table_end_row(struct table *table);
// Prints the titles and the rows, and leaves the table empty.
void table_flush(struct table *table, struct canvas *canvas);

#endif
