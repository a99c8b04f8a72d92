// Has the agent read the input as a code object's line table, in the format of each version.
#include "fuzz.h"
#include "interpreters/python/lines.h"

#include <stdlib.h>

enum {
    BYTES_TYPE = 0x1000,
    LAST_OFFSET = 1 << 16,
};

struct bytes_object {
    uintptr_t references, type, size;
    uint8_t data[];
};

// The object passes for a part of the stack, so that the sanitizer sees each read.
static void find_lines(const struct bytes_object *object, enum python_line_table format)
{
    const struct python python = {
        .layout = {.line_table = format,
                   .at = {.object_type = offsetof(struct bytes_object, type),
                          .bytes_size = offsetof(struct bytes_object, size),
                          .bytes_data = offsetof(struct bytes_object, data)}},
        .bytes_type = BYTES_TYPE};
    struct memory memory = {.stack_start = (uintptr_t)object, .stack_end = UINTPTR_MAX};
    bool has_ended = false;
    for (size_t offset = 0; offset < LAST_OFFSET; offset = 2 * offset + 2) {
        int32_t line = INT32_MAX - (int32_t)offset;
        bool is_covered = python_find_line(&python, &memory, (uintptr_t)object, offset, &line);
        REQUIRE(!(has_ended && is_covered));
        has_ended = !is_covered;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes_object *object = malloc(sizeof *object + size);
    REQUIRE(object);
    *object = (struct bytes_object){1, BYTES_TYPE, size};
    memcpy(object->data, data, size);
    for (unsigned format = LINES_BY_STEPS; format <= LINES_BY_LOCATIONS; format++)
        find_lines(object, format);
    free(object);
    return 0;
}
