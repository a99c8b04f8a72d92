// One unit's DWARF line table, versions 2 to 5.
//
// libdw's reader is not used. It sorts the rows of all sequences together, so functions that the
// linker discarded, which all start at address 0, lend their lines to the code that is really
// there. It also decodes every row just to give a file name.
#ifndef SYMBOLS_LINES_H
#define SYMBOLS_LINES_H

#include "format/bytes.h"
#include "symbols/ranges.h"

struct line_sections {
    struct bytes lines, line_strings, strings;
};

struct line_table;

// Reads the header only. NULL if it is malformed. The sections and `directory`, where the unit was
// compiled, are borrowed.
struct line_table *line_table_open(const struct line_sections *sections, uint64_t offset,
                                   const char *directory);
// Accepts NULL, as do the functions below.
void line_table_close(struct line_table *table);

// The path of a file, by the number that DW_AT_decl_file or DW_AT_call_file gives; "" if unknown.
const char *line_table_file(struct line_table *table, uint64_t number);
// False if no row covers the address. Sequences that start outside `code` are left out.
bool line_table_find(struct line_table *table, const struct ranges *code, uint64_t address,
                     const char **file, uint32_t *line);

#endif
