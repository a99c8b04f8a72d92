// Reads the input as .debug_line, and as the sections of strings that it refers to.
#include "fuzz.h"
#include "symbols/lines.h"

enum {
    FILES_ASKED = 16,
    // Where the seeds have their code.
    CODE_START = 0x1000,
    CODE_END = 0x1400,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes all = {data, size};
    const struct line_sections sections = {all, all, all};
    const char *directory = size % 2 ? "/src" : NULL, *file;
    struct ranges code = {0};
    ranges_add(&code, CODE_START, UINT64_MAX, 0);
    ranges_finish(&code);
    struct line_table *table = line_table_open(&sections, 0, directory);
    for (uint64_t number = 0; number < FILES_ASKED; number++)
        REQUIRE(strlen(line_table_file(table, number)) <= 3 * size + sizeof "/src//");
    uint32_t line;
    REQUIRE(!line_table_find(table, &code, CODE_START - 1, &file, &line));
    for (uint64_t address = CODE_START; address < CODE_END; address += 7)
        REQUIRE(!line_table_find(table, &code, address, &file, &line) || file);
    line_table_close(table);
    array_free(&code);
    return 0;
}
