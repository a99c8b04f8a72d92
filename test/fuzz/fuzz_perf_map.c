// Reads the input as a perf map that is first half written, then whole, then written anew. Each
// time it asks for the address that each line begins with.
#include "fuzz.h"
#include "symbols/perf_map.h"

#include <stdio.h>
#include <unistd.h>

static void write_map(const char *mode, const uint8_t *data, size_t size)
{
    FILE *file = fopen("maps/tmp/perf-100.map", mode);
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void look_up_lines(struct perf_map *map, const char *text)
{
    perf_map_refresh(map);
    for (const char *line = text; line; line = strchr(line + 1, '\n')) {
        uint64_t address = strtoull(line, NULL, 16), start;
        const struct function_info *function = perf_map_find(map, address, &start);
        REQUIRE(!function || (start <= address && function->name));
        if (!*line)
            break;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct warnings warnings = {0};
    char *text = mem_strndup((const char *)data, size);
    write_map("we", data, size / 2);
    struct perf_map *map = perf_map_open(&(struct map_owner){100, geteuid(), 0}, "maps", &warnings);
    look_up_lines(map, text);
    write_map("ae", data + size / 2, size - size / 2);
    look_up_lines(map, text);
    write_map("we", data + size / 3, size - size / 3);
    look_up_lines(map, text);
    perf_map_close(map);
    warnings_free(&warnings);
    free(text);
    return 0;
}
